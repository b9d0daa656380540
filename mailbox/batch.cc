#include "pinwheel/mailbox/batch.h"

#include <cstring>
#include <utility>

#include "pinwheel/mailbox/prefetch.h"

namespace pinwheel::mailbox {

Batch Batch::OfMail(OwnedEnvelope envelope) {
  Batch batch;
  const EnvelopeType& type = *envelope->type;
  if (type.bytes <= kInlineBytes && type.relocate == nullptr) {
    batch.bytes_ = type.bytes;
    envelope.MoveTo(batch.inline_);
  } else {
    batch.form_ = Form::kOwnedEnvelope;
    batch.node_ = std::exchange(envelope.node_, nullptr);
  }
  return batch;
}

Batch Batch::OfMail(Page* page) {
  Batch batch;
  const size_t bytes = page->end - page->begin();
  bool fits = bytes <= kInlineBytes;
  if (fits) {
    ForEachEnvelope(page->begin(), page->end, [&](const Envelope& envelope) {
      fits &= envelope.type->relocate == nullptr;
    });
  }
  batch.bytes_ = bytes;
  if (fits) {
    std::memcpy(batch.inline_, page->begin(), kInlineBytes);
    delete page;
  } else {
    batch.form_ = Form::kPage;
    batch.page_ = page;
  }
  return batch;
}

Batch Batch::OfTask(OwnedEnvelope envelope) {
  Batch batch = OfMail(std::move(envelope));
  batch.is_task_ = true;
  return batch;
}

void Batch::RunTask() {
  if (form_ == Form::kOwnedEnvelope) return OwnedEnvelope(node_).Run();
  reinterpret_cast<Envelope*>(inline_)->Run();
}

Cursor Batch::MoveMailTo(LocalQueue& queue) {
  if (form_ == Form::kPage) {
    PrefetchToWrite(page_, 1);
    PrefetchToRead(page_->begin() + kCacheLine, bytes_);
    const Cursor mail = {.next = page_->begin(),
                         .limit = page_->begin() + bytes_};
    queue.Append(page_);
    return mail;
  }
  const size_t bytes =
      form_ == Form::kOwnedEnvelope ? node_->envelope.type->bytes : bytes_;
  auto* memory = static_cast<std::byte*>(queue.Allocate(bytes));
  if (form_ == Form::kOwnedEnvelope) {
    OwnedEnvelope(node_).MoveTo(memory);
  } else {
    std::memcpy(memory, inline_, bytes);
  }
  return {.next = memory, .limit = memory + bytes};
}

void Batch::Drop() {
  const auto drop = [](Envelope& envelope) { envelope.Drop(); };
  switch (form_) {
    case Form::kInline:
      ForEachEnvelope(inline_, inline_ + bytes_, drop);
      break;
    case Form::kOwnedEnvelope:
      OwnedEnvelope(node_).Consume(drop);
      break;
    case Form::kPage:
      ForEachEnvelope(page_->begin(), page_->end, drop);
      delete page_;
      break;
  }
}

}  // namespace pinwheel::mailbox
