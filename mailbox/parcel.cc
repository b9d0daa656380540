#include "pinwheel/mailbox/parcel.h"

#include <cstring>
#include <utility>

#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

Parcel Parcel::OfMail(Letter letter) {
  Parcel parcel;
  const EnvelopeType& type = *letter->type;
  if (type.bytes <= kInlineBytes && type.relocate == nullptr) {
    parcel.bytes_ = type.bytes;
    letter.MoveTo(parcel.inline_);
  } else {
    parcel.form_ = Form::kLetter;
    parcel.letter_ = std::exchange(letter.node_, nullptr);
  }
  return parcel;
}

Parcel Parcel::OfMail(Page* page) {
  Parcel parcel;
  const size_t bytes = page->end - page->begin();
  bool fits = bytes <= kInlineBytes;
  if (fits) {
    ForEachEnvelope(page->begin(), page->end, [&](const Envelope& envelope) {
      fits &= envelope.type->relocate == nullptr;
    });
  }
  parcel.bytes_ = bytes;
  if (fits) {
    std::memcpy(parcel.inline_, page->begin(), kInlineBytes);
    delete page;
  } else {
    parcel.form_ = Form::kPage;
    parcel.page_ = page;
  }
  return parcel;
}

Parcel Parcel::OfTask(Letter letter) {
  Parcel parcel = OfMail(std::move(letter));
  parcel.is_task_ = true;
  return parcel;
}

void Parcel::RunTask() {
  if (form_ == Form::kLetter) return Letter(letter_).Run();
  reinterpret_cast<Envelope*>(inline_)->Run();
}

Cursor Parcel::MoveMailTo(LocalQueue& queue) {
  if (form_ == Form::kPage) {
    PrefetchToWrite(page_, 1);
    PrefetchToRead(page_->begin() + kCacheLine, bytes_);
    const Cursor mail = {.next = page_->begin(),
                         .limit = page_->begin() + bytes_};
    queue.Append(page_);
    return mail;
  }
  const size_t bytes =
      form_ == Form::kLetter ? letter_->envelope.type->bytes : bytes_;
  auto* memory = static_cast<std::byte*>(queue.Allocate(bytes));
  if (form_ == Form::kLetter) {
    Letter(letter_).MoveTo(memory);
  } else {
    std::memcpy(memory, inline_, bytes);
  }
  return {.next = memory, .limit = memory + bytes};
}

void Parcel::Drop() {
  const auto drop = [](Envelope& envelope) { envelope.Drop(); };
  switch (form_) {
    case Form::kInline:
      ForEachEnvelope(inline_, inline_ + bytes_, drop);
      break;
    case Form::kLetter:
      Letter(letter_).Consume(drop);
      break;
    case Form::kPage:
      ForEachEnvelope(page_->begin(), page_->end, drop);
      delete page_;
      break;
  }
}

}  // namespace pinwheel::mailbox
