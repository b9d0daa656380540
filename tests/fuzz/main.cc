// Hands one target to libFuzzer. With no arguments, it lists the targets.
//
//   fuzzer NAME CORPUS_FOLDER [LIBFUZZER FLAGS]
//   fuzzer NAME FILE                              replays a finding

#include <sys/stat.h>

#include <cstdint>

#include "tests/fuzz/target.h"

namespace pinwheel::fuzz {
namespace {

Target chosen;

void Choose(std::string_view name) {
  std::string names;
  for (const Target& target : Targets()) {
    if (target.name == name) chosen = target;
    names.append(target.name).append("\n");
  }
  if (chosen.check != nullptr) return;
  if (!name.empty()) std::fputs("The targets are:\n", stdout);
  std::fputs(names.c_str(), stdout);
  std::exit(name.empty() ? 0 : 2);
}

void PlantSeeds(const std::string& folder) {
  struct stat info = {};
  if (stat(folder.c_str(), &info) != 0 || !S_ISDIR(info.st_mode)) return;
  int number = 0;
  for (const std::string& seed : chosen.seeds()) {
    const std::string path = folder + "/seed-" + std::to_string(++number);
    std::FILE* file = std::fopen(path.c_str(), "w");
    Require(file != nullptr);
    Require(std::fwrite(seed.data(), 1, seed.size(), file) == seed.size());
    Require(std::fclose(file) == 0);
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  Choose(*count > 2 ? (*words)[1] : "");
  PlantSeeds((*words)[2]);
  // libFuzzer gets the command line without the name.
  (*words)[1] = (*words)[0];
  ++*words;
  --*count;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.check({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace pinwheel::fuzz
