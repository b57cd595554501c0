// Times one call from C++, for the sweeps to set beside the same call from Python.
// Usage: bwca_calls NAME ROWS COLUMNS, in a folder that holds the arrays of `Input` as raw files.
// It prints the best time in seconds.
#include <bwca/bwca.hpp>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <string>

namespace {

using namespace bwca;

constexpr Index kClusters = 20;
constexpr Index kLots = 100;

/// Empty if there is no such file.
template <class T>
std::vector<T> read(const char* name) {
  std::vector<T> values(std::filesystem::exists(name) ? std::filesystem::file_size(name) / sizeof(T)
                                                      : 0);
  std::ifstream(name, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

struct Input {
  template <class T>
  [[nodiscard]] MatrixView<T> view() const {
    return {reinterpret_cast<const T*>(bytes.data()), n_rows, n_columns};
  }
  template <class T = double>
  [[nodiscard]] PointSource<T> points(Metric metric = Metric::euclidean) const {
    return PointSource<T>(view<T>(), metric);
  }
  [[nodiscard]] SparseSource texts() const {
    return SparseSource(
        SparseView<float>{view<float>().data, columns.data(), starts.data(), n_rows, n_columns},
        Metric::cosine);
  }

  Index n_rows;
  Index n_columns;
  std::vector<char> bytes = read<char>("points");
  std::vector<std::int32_t> columns = read<std::int32_t>("columns");
  std::vector<std::int32_t> starts = read<std::int32_t>("starts");
  std::vector<double> people = read<double>("people");
  std::vector<double> rent = read<double>("rent");
  std::vector<double> space = read<double>("space");
  std::vector<Index> from = read<Index>("from");
  std::vector<Index> to = read<Index>("to");
};

using Call = std::function<void(const Input&)>;

std::vector<Index> first_sites(Index count = kClusters) {
  std::vector<Index> sites(count);
  std::iota(sites.begin(), sites.end(), 0);
  return sites;
}

template <class Options>
Options with_k() {
  Options options;
  options.k = kClusters;
  return options;
}

Call center(CenterMethod method) {
  auto options = with_k<KCenterOptions>();
  options.method = method;
  return [options](const Input& in) { k_center(in.points(), options); };
}

Call median(MedianMethod method) {
  auto options = with_k<KMedianOptions>();
  options.method = method;
  return [options](const Input& in) { k_median(in.points(), options); };
}

Call cover(double radius) {
  auto options = with_k<MaxCoverOptions>();
  options.radius = radius;
  return [options](const Input& in) { max_cover(in.points(), options); };
}

Call means(std::optional<double> balance) {
  auto options = with_k<KMeansOptions>();
  options.balance = balance;
  return [options](const Input& in) { k_means(in.points(), options); };
}

Call tree(LinkageMethod method) {
  LinkageOptions options;
  options.method = method;
  return [options](const Input& in) { linkage(in.points(), options); };
}

Call cut(const Input& whole, PruneObjective objective) {
  auto options = with_k<PruneOptions>();
  options.objective = objective;
  return [options, tree = linkage(whole.points())](const Input& in) {
    prune(tree, in.points(), options);
  };
}

Call tune(LinkageMethod method) {
  TuneOptions options;
  options.methods = {method};
  return [options](const Input& in) {
    const auto source = in.points();
    tune_linkage({{&source, {}, 5}}, options);
  };
}

template <class Options>
Options siting(const Input& in) {
  auto options = with_k<Options>();
  options.weights = in.people;
  options.candidates = first_sites(kLots);
  return options;
}

double population(const Input& in) {
  return std::accumulate(in.people.begin(), in.people.end(), 0.0);
}

enum class Terms : std::uint8_t { rent, budget, capacities, split };

Call locate(Terms terms) {
  return [terms](const Input& in) {
    auto options = siting<KMedianOptions>(in);
    options.min_k = 1;
    options.k = kAnyNumber;
    options.opening_costs = in.rent;
    if (terms == Terms::budget) options.budget = 3 * population(in);
    if (terms >= Terms::capacities) options.capacities = in.space;
    options.split_demand = terms == Terms::split;
    k_median(in.points(), options);
  };
}

void cover_most(const Input& in) {
  auto options = siting<KCenterOptions>(in);
  options.radius = 10;
  options.n_outliers = 0.2 * population(in);
  k_center(in.points(), options);
}

void relocate(const Input& in) {
  auto options = siting<KMedianOptions>(in);
  options.groups = {{first_sites(), kClusters - 3}};
  k_median(in.points(), options);
}

Call cover(std::optional<double> full_radius, Index n_replicas) {
  return [=](const Input& in) {
    auto options = siting<MaxCoverOptions>(in);
    options.radius = 6;
    options.full_radius = full_radius;
    options.n_replicas = n_replicas;
    max_cover(in.points(), options);
  };
}

template <class T>
Call means_of(Metric metric = Metric::euclidean, bool bound = false) {
  auto options = with_k<KMeansOptions>();
  options.bound = bound;
  options.float_centers = std::is_same_v<T, float>;
  return [=](const Input& in) { k_means(in.points<T>(metric), options); };
}

void swaps(const DistanceSource& source) {
  auto options = with_k<KMedianOptions>();
  options.method = MedianMethod::swap;
  k_median(source, options);
}

template <class Derived, class T, class... Arguments>
Call swaps_under(Arguments... arguments) {
  return [=](const Input& in) {
    const auto rows = in.points<T>();
    swaps(Derived(rows, arguments...));
  };
}

void ward_along(const Input& in) {
  ConnectivityOptions options;
  options.method = LinkageMethod::ward;
  linkage_along(in.points(), in.from, in.to, options);
}

Call named(const std::string& name, const Input& whole) {
  if (name == "prune means") return cut(whole, PruneObjective::means);
  if (name == "prune median") return cut(whole, PruneObjective::median);
  const std::map<std::string, Call> calls{
      {"KCenter greedy", center(CenterMethod::greedy)},
      {"KCenter resilient", center(CenterMethod::resilient)},
      {"KCenter auto", center(CenterMethod::automatic)},
      {"KMedian swap", median(MedianMethod::swap)},
      {"KMedian resilient", median(MedianMethod::resilient)},
      {"KMedian auto", median(MedianMethod::automatic)},
      {"MaxCover auto", cover(1.5)},
      {"KMeans", means(std::nullopt)},
      {"KMeans balanced", means(0.05)},
      {"evaluate", [](const Input& in) { assign(in.points(), first_sites()); }},
      {"linkage single", tree(LinkageMethod::single)},
      {"linkage ward", tree(LinkageMethod::ward)},
      {"linkage average", tree(LinkageMethod::average)},
      {"tune minmax_mix", tune(LinkageMethod::minmax_mix)},
      {"tune power_mean", tune(LinkageMethod::power_mean)},
      {"tour", [](const Input& in) { tour(in.points()); }},
      {"opening costs", locate(Terms::rent)},
      {"capacities", locate(Terms::capacities)},
      {"split demand", locate(Terms::split)},
      {"budget", locate(Terms::budget)},
      {"coverage", cover_most},
      {"max_moves", relocate},
      {"full_radius", cover(2, 1)},
      {"replicas with a radius", cover(std::nullopt, 2)},
      {"KMeans bound, 2 dimensions", means_of<double>(Metric::euclidean, true)},
      {"KMeans bound, 64 dimensions", means_of<float>(Metric::euclidean, true)},
      {"KMeans float32", means_of<float>()},
      {"KMeans float16", means_of<Half>()},
      {"KMeans int8", means_of<std::int8_t>()},
      {"KMeans cosine", means_of<float>(Metric::cosine)},
      {"KMeans sparse", [](const Input& in) { k_means(in.texts(), with_k<KMeansOptions>()); }},
      {"swap euclidean", [](const Input& in) { swaps(in.points<float>()); }},
      {"swap sparse cosine", [](const Input& in) { swaps(in.texts()); }},
      {"swap hamming", swaps_under<MismatchSource, std::uint8_t>(Mismatch::hamming)},
      {"swap jaccard", swaps_under<MismatchSource, std::uint8_t>(Mismatch::jaccard)},
      {"swap correlation", swaps_under<CorrelationSource, float>()},
      {"swap minkowski", swaps_under<MinkowskiSource, float>(3.0)},
      {"swap condensed", [](const Input& in) { swaps(CondensedSource(in.view<double>())); }},
      {"linkage along a graph", ward_along}};
  return calls.at(name);
}

double best_seconds(const std::string& name, const Input& input) {
  const Call call = named(name, input);
  double best = kInfinity;
  for (double spent = 0; spent < 0.3;) {
    const auto start = std::chrono::steady_clock::now();
    call(input);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    best = std::min(best, taken.count());
    spent += taken.count();
  }
  return best;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("usage: bwca_calls NAME ROWS COLUMNS");
  const Input input{std::stol(arguments[2]), std::stol(arguments[3])};
  std::cout << best_seconds(arguments[1], input) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
