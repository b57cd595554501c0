#include "means/dense.hpp"

// Threads of its own would ignore the caller's limit, and change the order of sums.
#define EIGEN_DONT_PARALLELIZE

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <cmath>

namespace bwca::means {
namespace {

using Rowwise = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using View = Eigen::Map<Rowwise, 0, Eigen::OuterStride<>>;

View corner(const Matrix& matrix, Index size) {
  return {matrix[0], size, size, Eigen::OuterStride<>(matrix.columns)};
}

void multiply(const Product<float>& product) { kernels().multiply_floats(product); }
void multiply(const Product<double>& product) { kernels().multiply_doubles(product); }

/// C a.
Matrix exchanged(const Matrix& a, Index rank) {
  Matrix b(a.rows, a.columns);
  for (Index i = 0; i < a.rows; ++i) std::copy_n(a[partner(i, rank)], a.columns, b[i]);
  return b;
}

}  // namespace

Matrix product(const Matrix& a, bool is_transposed, const Matrix& b, Meter& meter) {
  Matrix c(is_transposed ? a.columns : a.rows, b.columns);
  const double work = kProductWork<double> * c.rows * c.columns * b.rows;
  const Index row_step = is_transposed ? 1 : a.columns;
  const Index depth_step = is_transposed ? a.columns : 1;
  meter.run().parallel_chunks(c.rows, 2 * kTile, work, [&](Index first, Index count) {
    for (Index t = 0; t < b.rows; t += kChunkRows) {
      multiply(Product<double>{a[0] + first * row_step + t * depth_step, row_step, depth_step, b[t],
                               b.columns, c[first], c.columns, count, c.columns,
                               std::min(kChunkRows, b.rows - t), false});
    }
  });
  meter.charge(work, ceil_div(c.rows, 2 * kTile));
  return c;
}

Matrix transposed(const Matrix& a) {
  Matrix b(a.columns, a.rows);
  for (Index first = 0; first < a.rows; first += kTile) {
    for (Index j = 0; j < a.columns; ++j) {
      for (Index i = first; i < first + kTile; ++i) b[j][i] = a[i][j];
    }
  }
  return b;
}

template <class T>
void add_product(const T* a, const Dense<T>& b, Dense<T>& c) {
  multiply(
      Product<T>{a, b.rows, 1, b[0], b.columns, c[0], c.columns, c.rows, c.columns, b.rows, false});
}

template <class T>
Matrix gram(Index n, Index columns, double row_work, Meter& meter,
            const std::function<const T*(Index, Dense<T>&)>& chunk) {
  Matrix total(columns, columns);
  const Index m = total.columns;
  const Index part_size = round_up(std::max<Index>(ceil_div(n, 16), 4 * m), kChunkRows);
  std::vector<Dense<T>> parts;
  for (Index first = 0; first < n; first += part_size) parts.emplace_back(m, m);
  const double work = n * (row_work + kProductWork<T> * m * (m + kTile) / 2);
  meter.run().parallel_chunks(n, part_size, work, [&](Index start, Index count) {
    Dense<T> scratch(kChunkRows, m);
    for (Index first = start; first < start + count; first += kChunkRows) {
      const T* rows = chunk(first, scratch);
      multiply(
          Product<T>{rows, 1, m, rows, m, parts[start / part_size][0], m, m, m, kChunkRows, true});
      meter.run().poll();
    }
  });
  meter.charge(work, length(parts));
  for (Index a = 0; a < m; ++a) {
    for (const Dense<T>& part : parts) {
      for (Index b = a; b < m; ++b) total[a][b] += part[a][b];
    }
    for (Index b = a; b < m; ++b) total[b][a] = total[a][b];
  }
  return total;
}

template void add_product(const float*, const Dense<float>&, Dense<float>&);
template void add_product(const double*, const Matrix&, Matrix&);
template Matrix gram(Index, Index, double, Meter&,
                     const std::function<const float*(Index, Dense<float>&)>&);
template Matrix gram(Index, Index, double, Meter&,
                     const std::function<const double*(Index, Matrix&)>&);

Subspace::Subspace(Index size, Index rank, Index count, Random& random)
    : values(count), coefficients(size, count), images(size, count), rank_(rank) {
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j < count; ++j) coefficients[i][j] = random.uniform() - 0.5;
  }
}

void Subspace::refine(const Matrix& gamma, Index n_products, Meter& meter) {
  const Index count = length(values);
  images = product(gamma, false, coefficients, meter);
  for (Index step = 0; step < n_products; ++step) {
    for (Index i = 0; i < coefficients.rows; ++i) {
      for (Index j = 0; j < count; ++j)
        coefficients[i][j] = images[partner(i, rank_)][j] + shift_ * coefficients[i][j];
    }
    images = product(gamma, false, coefficients, meter);
  }
  // H x = θ S x, with S = Vᵀ V and H = Vᵀ U C Uᵀ V. A ridge keeps S definite where V has lost rank.
  Eigen::MatrixXd s = corner(product(coefficients, true, images, meter), count);
  Eigen::MatrixXd h = corner(exchanged_gram(images, rank_, meter), count);
  s.diagonal() = s.diagonal().array() * (1 + 1e-10) + 1e-200;
  const Eigen::LLT<Eigen::MatrixXd> cholesky(s);
  cholesky.matrixL().solveInPlace(h);
  h.transposeInPlace();
  cholesky.matrixL().solveInPlace(h);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(h);
  Eigen::MatrixXd vectors = solver.eigenvectors().rowwise().reverse();
  cholesky.matrixU().solveInPlace(vectors);
  meter.spend(1.5 * count * count * (count + 50));
  if (cholesky.info() != Eigen::Success || !vectors.allFinite()) return;

  const Matrix rotation(count, count);
  corner(rotation, count) = vectors;
  coefficients = product(coefficients, false, rotation, meter);
  images = product(images, false, rotation, meter);
  for (Index j = 0; j < count; ++j) values[j] = solver.eigenvalues()[count - 1 - j];
  shift_ = std::max({0.9 * shift_, -0.7 * values.back(), 0.8 * values[count / 3]});
}

// Subspace iteration with Householder's QR, and then Rayleigh-Ritz vectors.
Eigenpairs leading_eigenpairs(const Matrix& matrix, Index size, Index count, Random& random,
                              Meter& meter) {
  constexpr Index kSteps = 12;
  Matrix basis = Subspace(size, 0, count, random).coefficients;
  for (Index step = 0; step < (count < size ? kSteps : 1); ++step) {
    basis = product(matrix, false, basis, meter);
    View columns(basis[0], size, count, Eigen::OuterStride<>(basis.columns));
    const Eigen::HouseholderQR<Eigen::MatrixXd> qr(columns);
    columns = Eigen::MatrixXd(qr.householderQ() * Eigen::MatrixXd::Identity(size, count));
    meter.spend(1.0 * size * count * count);
  }
  const Matrix projected = product(basis, true, product(matrix, false, basis, meter), meter);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      Eigen::MatrixXd(corner(projected, count)));
  meter.spend(1.5 * count * count * (count + 50));
  const Matrix rotation(count, count);
  corner(rotation, count) = solver.eigenvectors().rowwise().reverse();
  const Eigen::VectorXd values = solver.eigenvalues().reverse();
  return {{values.begin(), values.end()}, product(basis, false, rotation, meter)};
}

// Both factorisations go a step at a time, so that a large one can be interrupted.
bool factor_in_place(Matrix& matrix, Index size, Meter& meter) {
  View all = corner(matrix, size);
  for (Index first = 0; first < size; first += kChunkRows) {
    const Index count = std::min(kChunkRows, size - first);
    const Index rest = size - first - count;
    const Eigen::LLT<Eigen::MatrixXd> pivot(all.block(first, first, count, count));
    if (pivot.info() != Eigen::Success) return false;
    all.block(first, first, count, count) = pivot.matrixL();
    if (rest == 0) break;
    Eigen::MatrixXd panel = all.block(first + count, first, rest, count).transpose();
    pivot.matrixL().solveInPlace(panel);
    all.block(first + count, first, rest, count) = panel.transpose();
    all.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>() -= panel.transpose() * panel;
    meter.spend(0.07 * count * rest * (rest + count));
  }
  for (Index i = 0; i < matrix.rows; ++i)
    std::fill(matrix[i] + (i < size ? i + 1 : 0), matrix[i] + matrix.columns, 0);
  return true;
}

Matrix exchanged_gram(const Matrix& a, Index rank, Meter& meter) {
  return product(a, true, exchanged(a, rank), meter);
}

// Householder's reduction to tridiagonal form, and then the implicit QR algorithm.
std::vector<double> eigenvalues(Matrix matrix, Index size, Meter& meter) {
  Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>> all(matrix[0], size, size,
                                                           Eigen::OuterStride<>(matrix.columns));
  // With entries of about 1, only negligible squares underflow.
  const double largest = all.cwiseAbs().maxCoeff();
  if (!std::isfinite(largest)) return {};
  const double unit = std::ldexp(1.0, std::ilogb(largest + 1e-300));
  all /= unit;
  Eigen::VectorXd below(size - 1);
  for (Index j = 0; j + 1 < size; ++j) {
    const Index count = size - j - 1;
    auto v = all.col(j).tail(count);
    auto rest = all.bottomRightCorner(count, count).selfadjointView<Eigen::Lower>();
    double tau = 0;
    v.makeHouseholderInPlace(tau, below[j]);
    v[0] = 1;
    Eigen::VectorXd w = rest * (tau * v);
    w -= tau / 2 * w.dot(v) * v;
    rest.rankUpdate(v, w, -1);
    meter.spend(0.4 * count * count);
  }
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(all.diagonal(), below, Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return {};
  const Eigen::VectorXd values = unit * solver.eigenvalues();
  return {values.begin(), values.end()};
}

}  // namespace bwca::means
