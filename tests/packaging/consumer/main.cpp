// Clusters words by edit distance and points by Euclidean distance, and prints the answers.

#include <Eigen/Core>
#include <algorithm>
#include <bwca/bwca.hpp>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

namespace {

int edit_distance(const std::string& a, const std::string& b) {
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const int replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

// One line: the name, the cost, and each point's center.
void print(const std::string& name, const bwca::Clustering& result) {
  std::cout << name << ' ' << result.cost;
  for (const auto label : result.labels) std::cout << ' ' << result.centers[label];
  std::cout << '\n';
}

void cluster(const std::string& name, const bwca::DistanceSource& source) {
  bwca::KCenterOptions center_options;
  center_options.k = 2;
  print(name + "-center", bwca::k_center(source, center_options));

  bwca::KMedianOptions median_options;
  median_options.k = 2;
  print(name + "-median", bwca::k_median(source, median_options));
}

}  // namespace

int main() {
  const std::vector<std::string> words = {"bat", "cat", "cut", "plant", "planet", "planets"};
  cluster("words", bwca::MetricSource(words, &edit_distance, bwca::Geometry::metric));

  // On the diagonal of 16 dimensions, so a step of 1 has length 4.
  Eigen::VectorXf steps(6);
  steps << 0, 1, 2, 100, 101, 102;
  const Eigen::MatrixXf points = steps.replicate(1, 16);
  cluster("points", bwca::PointSource<float>(points));
}
