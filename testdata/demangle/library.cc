// Ordinary use of the standard library. Optimised, it also yields clones such as `.isra.0`.
#include <algorithm>
#include <functional>
#include <map>
#include <sstream>
#include <string>
#include <vector>

std::string ranking(std::istream &in, const std::function<bool(const std::string &)> &wanted) {
  std::map<std::string, int> counts;
  for (std::string word; in >> word;)
    if (wanted(word)) ++counts[word];
  std::vector<int> sorted;
  for (const auto &[word, count] : counts) sorted.push_back(count);
  std::sort(sorted.begin(), sorted.end(), [](auto a, auto b) { return a > b; });
  std::ostringstream out;
  for (int count : sorted) out << count << '\n';
  return out.str();
}
