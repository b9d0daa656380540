#include "pinwheel/actors/patterns/registry.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "pinwheel/actors/actor.h"

namespace pinwheel {
namespace {

using internal::FindName;
using internal::RegisterName;
using internal::UnregisterName;

std::string Quoted(const std::string& name) {
  return absl::StrCat("\"", absl::Utf8SafeCEscape(name), "\"");
}

absl::Status NotFound(const std::string& name) {
  return absl::NotFoundError("no actor is registered as " + Quoted(name));
}

class RegistryActor final : public Actor<internal::Names> {
 public:
  absl::Status On(RegisterName request) {
    const std::string& name = request.name;
    if (!request.actor.alive()) {
      return absl::UnavailableError("cannot register a stopped actor as " +
                                    Quoted(name));
    }
    if (const Entry* holder = Lookup(name)) {
      if (holder->actor == request.actor) return absl::OkStatus();
      return absl::AlreadyExistsError(absl::StrCat(
          holder->actor.ToString(), " is registered as ", Quoted(name)));
    }
    const CallbackId watch = Watch(
        request.actor,
        [this, name](const absl::Status& /*why*/) { entries_.erase(name); });
    entries_[name] = {request.actor, watch};

    const auto [first, end] = searches_.equal_range(name);
    for (auto search = first; search != end;) {
      Cancel(search->second.timer);
      AnswerSearch(search++);
    }
    return absl::OkStatus();
  }

  absl::Status On(const UnregisterName& request) {
    if (Lookup(request.name) == nullptr) return NotFound(request.name);
    Erase(request.name);
    return absl::OkStatus();
  }

  void On(FindName request, Responder<AnyRef> responder) {
    if (request.wait <= Duration::zero() || Lookup(request.name) != nullptr) {
      return responder.Reply(Find(request.name));
    }
    const auto search = searches_.emplace(std::move(request.name),
                                          Search{std::move(responder)});
    search->second.timer =
        After(request.wait, [this, search] { AnswerSearch(search); });
  }

 private:
  struct Entry {
    AnyRef actor;
    CallbackId watch;
  };
  struct Search {
    Responder<AnyRef> responder;
    CallbackId timer;
  };
  using Searches = std::multimap<std::string, Search>;

  // The asker may know that an actor has stopped before the watch here has
  // fired.
  const Entry* Lookup(const std::string& name) {
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    if (found->second.actor.alive()) return &found->second;
    Erase(name);
    return nullptr;
  }

  void Erase(const std::string& name) {
    Cancel(entries_.extract(name).mapped().watch);
  }

  absl::StatusOr<AnyRef> Find(const std::string& name) {
    const Entry* entry = Lookup(name);
    if (entry == nullptr) return NotFound(name);
    return entry->actor;
  }

  void AnswerSearch(Searches::iterator search) {
    search->second.responder.Reply(Find(search->first));
    searches_.erase(search);
  }

  std::unordered_map<std::string, Entry> entries_;
  Searches searches_;  // Those that wait for a name.
};

}  // namespace

Registry::Registry(Runtime& runtime)
    : names_(runtime.Spawn<RegistryActor>({.daemon = true})) {}

absl::Status Registry::WrongProtocol(const std::string& name,
                                     const absl::Status& error) {
  return {error.code(),
          absl::StrCat("looking up ", Quoted(name), ": ", error.message())};
}

Duration Registry::Deadline(Duration wait) {
  return std::clamp(wait, Duration::zero(), kForever - kDefaultAskTimeout) +
         kDefaultAskTimeout;
}

}  // namespace pinwheel
