// Counts words. Each macro is one change that a gate should pass or fail.
#include <cstdio>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>
#ifndef MAP
#define MAP std::map
#endif
#ifndef TEXT
#define TEXT const std::string &
#endif
#ifndef ROUNDS
#define ROUNDS 800
#endif
using Counts = MAP<std::string, int>;
__attribute__((noinline)) unsigned weigh(TEXT word) {
  unsigned sum = 0;
  for (size_t i = 0; i < word.size(); i += 4) sum = sum * 31 + word[i];
  return sum;
}
__attribute__((noinline)) void tally(Counts &counts, const std::string &word) { ++counts[word]; }
int main() {
  std::vector<std::string> words;
  unsigned state = 1, sum = 0;
  for (int i = 0; i < 20000; i++) {
    state = state * 1664525 + 1013904223;
    words.push_back(std::to_string(state >> 22) + "-a-word-too-long-for-the-short-buffer");
  }
  Counts counts;
  for (int round = 0; round < ROUNDS; round++)
    for (auto &word : words) { tally(counts, word); sum += weigh(word); }
  std::printf("%zu %u\n", counts.size(), sum);
}
