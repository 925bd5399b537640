// An ordinary C++ program for versus-perf: four threads that sort, search and allocate, with much
// inlined code and a third of the time in the system's libraries. The argument is its seconds.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <random>
#include <regex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

static volatile long sink;

[[gnu::noinline]] static void sort_numbers(std::mt19937 &random) {
    std::vector<int> numbers(20000);
    for (int &number : numbers) number = random();
    std::sort(numbers.begin(), numbers.end());
    sink = numbers[7];
}

[[gnu::noinline]] static void count_words(std::mt19937 &random) {
    std::map<std::string, int> counts;
    for (int i = 0; i < 3000; i++) counts[std::to_string(random()) + " and a longer ending"]++;
    sink = counts.size();
}

[[gnu::noinline]] static void sum_waves(std::mt19937 &random) {
    std::unordered_map<long, double> sums;
    for (int i = 0; i < 8000; i++) sums[random()] += std::sin(i) * std::log(i + 1);
    sink = sums.size();
}

[[gnu::noinline]] static void find_addresses(std::mt19937 &random) {
    const std::regex address("([a-z]+)@([0-9]+)\\.test");
    for (int i = 0; i < 300; i++) {
        sink = std::regex_search("write to abc@" + std::to_string(random()) + ".test", address);
    }
}

static void work(int seed, std::chrono::seconds length) {
    std::mt19937 random(seed);
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
        sort_numbers(random);
        count_words(random);
        sum_waves(random);
        find_addresses(random);
    }
}

int main(int count, char **arguments) {
    const std::chrono::seconds length(count > 1 ? std::stoi(arguments[1]) : 10);
    std::vector<std::thread> threads;
    for (int seed = 0; seed < 4; seed++) threads.emplace_back(work, seed, length);
    for (std::thread &thread : threads) thread.join();
}
