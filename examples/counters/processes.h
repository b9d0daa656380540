// Child processes on loopback, etcd among them, that never outlive their
// parent. A failure to start one throws.

#ifndef PINWHEEL_EXAMPLES_COUNTERS_PROCESSES_H_
#define PINWHEEL_EXAMPLES_COUNTERS_PROCESSES_H_

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "pinwheel/loop/descriptor.h"

namespace counters {

// Destroying it kills the process. So does the end of the thread that made it.
class Process {
 public:
  // Its standard error goes to the file `log`, if one is named.
  explicit Process(std::vector<std::string> command,
                   const std::string& log = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // The next line of its standard output. Throws if there is none.
  std::string ReadLine();
  void Signal(int signal) const;
  // Gives the exit status, or 128 plus the signal that ended it.
  int Wait();

 private:
  std::string name_;
  pinwheel::Descriptor output_;
  pid_t pid_ = 0;
};

// A free port, which the system gives to nobody else while this lives. A server
// can listen on it, stop, and listen again.
class ReservedPort {
 public:
  ReservedPort();

  uint16_t number() const { return number_; }
  std::string address() const;

 private:
  pinwheel::Descriptor socket_;
  uint16_t number_ = 0;
};

class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  std::string Path(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

// A new etcd cluster, from the `etcd` on PATH. It answers soon after.
class LocalEtcd {
 public:
  // Clients use https if `flags` include --cert-file.
  explicit LocalEtcd(int members = 1, std::vector<std::string> flags = {});

  void Kill(int member) { members_.at(member).process = nullptr; }
  void Start(int member);

  const ReservedPort& port(int member) const {
    return members_.at(member).client;
  }
  // The client URLs, with commas between them.
  std::string endpoints() const;

 private:
  struct Member {
    ReservedPort client;
    ReservedPort peer;
    std::unique_ptr<Process> process;
  };

  std::string ClientUrl(const Member& member) const;

  TemporaryDirectory directory_;
  std::vector<std::string> flags_;
  std::vector<Member> members_;
};

}  // namespace counters

#endif  // PINWHEEL_EXAMPLES_COUNTERS_PROCESSES_H_
