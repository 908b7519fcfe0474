// Only ever read, never run: optimized C++ with deep inlining, lambdas and cold parts.
#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  std::vector<std::string> words(argv, argv + argc);
  std::sort(words.begin(), words.end(),
            [](const auto& a, const auto& b) { return a.size() < b.size(); });
  std::map<std::string, int> counts;
  for (const std::string& word : words) {
    if (++counts[word] > 3) throw std::runtime_error(word);
  }
  return std::puts(counts.begin()->first.c_str());
}
