// What the fuzz targets share: how one is declared, how it fails, and how input
// reaches a parser in pieces.

#ifndef PINWHEEL_TESTS_FUZZ_TARGET_H_
#define PINWHEEL_TESTS_FUZZ_TARGET_H_

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace pinwheel::fuzz {

using Strings = std::vector<std::string>;

struct Target {
  std::string_view name;
  void (*check)(std::string_view input);
  // The inputs from which a run starts.
  Strings (*seeds)();
};

// Every target.
std::vector<Target> Targets();

// libFuzzer reports the abort, and saves the input.
inline void Require(
    bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: a property does not hold\n", where.file_name(),
               where.line());
  std::abort();
}

// What a parser made of a stream.
struct Reading {
  bool operator==(const Reading&) const = default;

  std::vector<Strings> units;
  absl::Status error;
  std::string rest;  // Not taken, unless there was an error.
};

// Appends the unit that it completes, if any, and gives the bytes it has taken.
using Parser = std::function<absl::StatusOr<size_t>(
    std::string_view bytes, std::vector<Strings>& units)>;

// Offers the input as a Stream does, in pieces of up to `longest` bytes.
inline Reading ReadInPieces(std::string_view input, size_t longest,
                            const Parser& parse) {
  std::minstd_rand random(input.size());
  Reading reading;
  while (!input.empty()) {
    const size_t size =
        longest < input.size() ? 1 + (random() % longest) : input.size();
    reading.rest += input.substr(0, size);
    input.remove_prefix(size);
    // In a block of its exact size, so that a read past the end is reported.
    const std::vector<char> block(reading.rest.begin(), reading.rest.end());
    std::string_view bytes(block.data(), block.size());
    while (!bytes.empty()) {
      const absl::StatusOr<size_t> taken = parse(bytes, reading.units);
      if (!taken.ok()) return {reading.units, taken.status()};
      if (*taken == 0) break;
      Require(*taken <= bytes.size());
      bytes.remove_prefix(*taken);
    }
    reading.rest = bytes;
  }
  return reading;
}

// Requires one result however the input is split. Each reading has its own copy
// of the parser.
inline Reading Read(std::string_view input, const Parser& fresh) {
  const Reading whole = ReadInPieces(input, input.size(), Parser(fresh));
  for (const size_t longest : {size_t{3}, input.size() / 2 + 1}) {
    Require(ReadInPieces(input, longest, Parser(fresh)) == whole);
  }
  return whole;
}

// Requires that `encoded` reads as these units, and nothing else.
inline void RequireReadsAs(std::string_view encoded, const Parser& fresh,
                           const std::vector<Strings>& units) {
  Require(ReadInPieces(encoded, encoded.size(), Parser(fresh)) ==
          Reading{units});
}

}  // namespace pinwheel::fuzz

#endif  // PINWHEEL_TESTS_FUZZ_TARGET_H_
