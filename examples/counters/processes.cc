#include "pinwheel/examples/counters/processes.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "pinwheel/net/socket.h"

namespace counters {
namespace {

using pinwheel::Descriptor;
using pinwheel::Platform;
using pinwheel::SocketAddress;

void Require(bool success, const std::string& what) {
  if (!success) throw std::system_error(errno, std::generic_category(), what);
}

// The end to read, and the end to write.
std::pair<Descriptor, Descriptor> Pipe() {
  std::array<int, 2> ends = {};
  Require(pipe2(ends.data(), O_CLOEXEC) == 0, "pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace

Process::Process(std::vector<std::string> command, const std::string& log)
    : name_(command.at(0)) {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(),
                         [](std::string& word) { return word.data(); });
  auto [output, child_output] = Pipe();
  auto [failure, child_failure] = Pipe();
  const pid_t parent = getpid();
  pid_ = fork();
  Require(pid_ >= 0, "fork");
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(child_output.get(), STDOUT_FILENO);
    if (!log.empty()) {
      dup2(open(log.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
           STDERR_FILENO);
    }
    if (getppid() == parent) execvp(arguments[0], arguments.data());
    _exit(write(child_failure.get(), &errno, sizeof(errno)) > 0 ? 127 : 126);
  }
  output_ = std::move(output);
  child_failure = {};
  if (int error = 0; read(failure.get(), &error, sizeof(error)) > 0) {
    Wait();
    throw std::system_error(error, std::generic_category(),
                            "cannot run " + name_);
  }
}

Process::~Process() {
  Signal(SIGKILL);
  if (pid_ != 0) Wait();
}

std::string Process::ReadLine() {
  std::string line;
  for (char next = 0; read(output_.get(), &next, 1) == 1; line += next) {
    if (next == '\n') return line;
  }
  throw std::runtime_error(name_ + " has ended");
}

void Process::Signal(int signal) const {
  if (pid_ != 0) kill(pid_, signal);
}

int Process::Wait() {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

// Sockets with SO_REUSEADDR may share a port, as long as only one listens.
ReservedPort::ReservedPort() {
  Platform& system = Platform::System();
  socket_ = Descriptor(system.Socket(AF_INET, SOCK_STREAM));
  Require(system.Bind(socket_.get(), SocketAddress::Loopback(0)) == 0, "bind");
  pinwheel::internal::SetOption(socket_, SOL_SOCKET, SO_REUSEADDR, 1);
  number_ = system.LocalAddress(socket_.get()).port();
}

std::string ReservedPort::address() const {
  return SocketAddress::Loopback(number_).ToString();
}

TemporaryDirectory::TemporaryDirectory() {
  std::string path = std::filesystem::temp_directory_path() / "pinwheel-XXXXXX";
  Require(mkdtemp(path.data()) != nullptr, "cannot make " + path);
  path_ = path;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

LocalEtcd::LocalEtcd(int members, std::vector<std::string> flags)
    : flags_(std::move(flags)), members_(members) {
  std::vector<std::string> peers(members);
  for (int i = 0; i < members; ++i) {
    peers[i] = absl::StrCat(i, "=http://", members_[i].peer.address());
  }
  flags_.push_back("--initial-cluster=" + absl::StrJoin(peers, ","));
  for (int i = 0; i < members; ++i) Start(i);
}

void LocalEtcd::Start(int member) {
  const std::string name = std::to_string(member);
  const std::string client = ClientUrl(members_.at(member));
  const std::string peer = "http://" + members_[member].peer.address();
  std::vector<std::string> command = {"etcd",
                                      "--name=" + name,
                                      "--data-dir=" + directory_.Path(name),
                                      "--listen-client-urls=" + client,
                                      "--advertise-client-urls=" + client,
                                      "--listen-peer-urls=" + peer,
                                      "--initial-advertise-peer-urls=" + peer,
                                      "--auto-compaction-retention=1m"};
  command.insert(command.end(), flags_.begin(), flags_.end());
  members_[member].process =
      std::make_unique<Process>(command, directory_.Path(name + ".log"));
}

std::string LocalEtcd::ClientUrl(const Member& member) const {
  const bool secure = std::ranges::any_of(flags_, [](const std::string& flag) {
    return flag.starts_with("--cert-file");
  });
  return (secure ? "https://" : "http://") + member.client.address();
}

std::string LocalEtcd::endpoints() const {
  return absl::StrJoin(members_, ",",
                       [this](std::string* out, const Member& member) {
                         out->append(ClientUrl(member));
                       });
}

}  // namespace counters
