// kaon_bench time SECONDS ROUNDS CASE ENGINE...
//   prints a line for each engine: its seconds per call and its relative error, or "failed" and why.
// kaon_bench memory SECONDS THREADS ENGINE CASE...
//   prints the process's peak bytes before the models are loaded, after that, and after they have run.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <limits>
#include <span>

#include "data/test_case.h"
#include "engines.h"
#include "formats/tensor_file.h"
#include "kaon/agreement.h"
#include "support/measure.h"

namespace kaon::bench {
namespace {

using cli::Stopwatch;

// A turn repeats the pass until it is this long, so that the clock and the other engines' traces in the
// caches do not count.
constexpr double kTurnSeconds = 0.01;

Events read_events(const cli::TestCase& test, std::string_view kind) {
  Events events;
  for (const auto& data_set : test.data_sets) {
    events.emplace_back();
    for (const auto& file : cli::data_files(data_set, kind))
      events.back().push_back(cli::read_pb(file).tensor);
  }
  return events;
}

Case read_case(const cli::TestCase& test) { return {test.model, read_events(test, "input")}; }

double relative_error(const Events& actual, const Events& expected) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double worst = 0;
  for (std::size_t event = 0; event < actual.size(); ++event) {
    if (actual[event].size() != expected[event].size()) return kInfinity;
    for (std::size_t i = 0; i < actual[event].size(); ++i) {
      const Difference difference = compare(actual[event][i], expected[event][i]);
      worst = std::max(worst, difference.fault.empty() ? difference.error : kInfinity);
    }
  }
  return worst;
}

double seconds_of(Client& client, std::size_t passes) {
  const Stopwatch watch;
  client.run_passes(passes);
  return watch.seconds();
}

struct Player {
  std::unique_ptr<Client> client;  // null if it sits out
  std::string failure;
  double error = 0;
  std::size_t passes = 1;
  std::vector<double> turns;
};

// The check is also the warm-up: afterwards the engine has seen every shape.
Player prepare(const Engine& engine, const Case& test, const Events& expected) {
  try {
    Player player{engine(test)};
    const Stopwatch check;
    player.error = relative_error(player.client->results(), expected);
    if (check.seconds() > 100 * kTurnSeconds) return player;
    while (seconds_of(*player.client, player.passes) < kTurnSeconds) player.passes *= 2;
    return player;
  } catch (const std::exception& error) {
    std::string failure = error.what();
    std::ranges::replace(failure, '\n', ' ');
    return {.failure = failure};
  }
}

void time_case(double seconds, int rounds, const std::string& folder, std::span<const std::string> engines) {
  const cli::TestCase files = cli::open_case(folder);
  const Case test = read_case(files);
  const Events expected = read_events(files, "output");
  std::vector<Player> players;
  for (const std::string& engine : engines) players.push_back(prepare(open_engine(engine), test, expected));

  const Stopwatch total;
  for (int round = 0; round == 0 || (round < rounds && total.seconds() < seconds); ++round) {
    for (Player& player : players) {
      if (player.client) player.turns.push_back(seconds_of(*player.client, player.passes));
    }
  }
  for (Player& player : players) {
    if (!player.client) {
      fmt::print("failed {}\n", player.failure);
      continue;
    }
    std::vector<double>& turns = player.turns;
    std::ranges::sort(turns);
    const double median = (turns[(turns.size() - 1) / 2] + turns[turns.size() / 2]) / 2;
    fmt::print("{} {}\n", median / static_cast<double>(player.passes * test.inputs.size()), player.error);
  }
}

// As in a framework, each thread goes through all the models, and one session of each serves all threads.
void measure_memory(double seconds, int threads, const std::string& name,
                    std::span<const std::string> folders) {
  const Engine engine = open_engine(name);
  std::vector<Case> cases;
  for (const std::string& folder : folders) cases.push_back(read_case(cli::open_case(folder)));
  const std::size_t before = cli::peak_memory().value();
  std::vector<std::unique_ptr<Client>> clients;
  clients.reserve(cases.size());
  for (const Case& test : cases) clients.push_back(engine(test));
  const std::size_t loaded = cli::peak_memory().value();

  const Stopwatch total;
  const auto stream = [&] {
    do {
      for (const std::unique_ptr<Client>& client : clients) client->run_passes(1);
    } while (total.seconds() < seconds);
  };
  std::vector<std::future<void>> streams(threads);
  for (std::future<void>& running : streams) running = std::async(std::launch::async, stream);
  for (std::future<void>& running : streams) running.get();
  fmt::print("{} {} {}\n", before, loaded, cli::peak_memory().value());
}

}  // namespace
}  // namespace kaon::bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() < 5) throw std::invalid_argument("this program is run by python -m bench.cpp");
  const auto mode = words[0] == "time" ? kaon::bench::time_case : kaon::bench::measure_memory;
  mode(std::stod(words[1]), std::stoi(words[2]), words[3], std::span(words).subspan(4));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
