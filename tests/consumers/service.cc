// A small bank, as a project outside this checkout would write it. Its mail
// crosses between two loops, the main thread and the blocking pool, and one of
// its actors fails and is restarted.

#include <cstdint>
#include <iostream>
#include <string>
#include <utility>

#include "pinwheel/actors/actor.h"
#include "pinwheel/actors/patterns/keyed.h"
#include "pinwheel/loop/blocking.h"

namespace {

struct Deposit {
  int64_t amount;
};
struct Balance {
  using Reply = int64_t;
};
struct Account : pinwheel::Protocol<Deposit, Balance> {};

class AccountActor : public pinwheel::Actor<Account> {
 public:
  explicit AccountActor(const std::string& /*owner*/) {}

  void On(Deposit deposit) { balance_ += deposit.amount; }
  int64_t On(Balance) const { return balance_; }

 private:
  int64_t balance_ = 0;
};

struct Crash {};
struct Statement {
  using Reply = std::string;
  std::string owner;
};

class Teller : public pinwheel::Actor<pinwheel::Protocol<Crash, Statement>> {
 public:
  explicit Teller(pinwheel::Keyed<Account> accounts) : accounts_(accounts) {}

  absl::Status On(Crash) { return absl::InternalError("as asked"); }

  pinwheel::Task<absl::StatusOr<std::string>> On(Statement request) {
    const int64_t balance = co_await pinwheel::OrReturn(
        co_await accounts_[request.owner].Ask(Balance{}));
    co_return co_await pinwheel::RunBlocking([owner = request.owner, balance] {
      return owner + " has " + std::to_string(balance);
    });
  }

 private:
  pinwheel::Keyed<Account> accounts_;
};

}  // namespace

int main() {
  pinwheel::RuntimeOptions options;
  options.loops = 2;
  pinwheel::Runtime runtime(options);
  const pinwheel::Keyed<Account> accounts =
      runtime.Spawn<pinwheel::KeyedActors<AccountActor>>();
  const auto teller = runtime.Supervise<Teller>(accounts);

  for (int i = 0; i < 10'000; ++i) {
    accounts["customer number " + std::to_string(i % 100)].Send(Deposit{i});
  }
  teller.Send(Crash{});
  std::cout << teller.BlockingAsk(Statement{"customer number 7"}).value()
            << "\n";
}
