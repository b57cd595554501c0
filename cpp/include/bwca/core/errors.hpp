#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "bwca/core/types.hpp"

namespace bwca {

/// The reason, followed by the first few of the points.
std::string with_rows(const std::string& reason, const std::vector<Index>& points);

/// An error of the kind `Base` that can name points.
template <class Base>
class NamingPoints : public Base {
 public:
  explicit NamingPoints(std::string reason, std::vector<Index> points = {})
      : Base(with_rows(reason, points)), reason_(std::move(reason)), points_(std::move(points)) {}

  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] const std::vector<Index>& points() const { return points_; }

 private:
  std::string reason_;
  std::vector<Index> points_;
};

/// Bad input that particular points cause.
class PointError : public NamingPoints<std::invalid_argument> {
 public:
  using NamingPoints::NamingPoints;
};

/// It is proven that some points cannot be served.
class UnreachableError : public PointError {
 public:
  using PointError::PointError;
};

/// It is proven that no plan meets the size limits.
class LimitError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// No plan was found, and none was ruled out. The points are those that the best attempt left out.
class UndecidedError : public NamingPoints<std::runtime_error> {
 public:
  using NamingPoints::NamingPoints;
};

/// The same where the difficulty is to pack unequal demands within the size limits.
class PackingUndecidedError : public UndecidedError {
 public:
  using UndecidedError::UndecidedError;
};

/// A fault in bwca itself, such as a bound above the cost of a plan.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// The progress callback asked to stop.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// A job refused before it allocated.
class MemoryLimitError : public std::bad_alloc {
 public:
  explicit MemoryLimitError(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  std::runtime_error message_;  // copies without throwing, which std::string does not
};

/// A number as messages show it.
std::string show(double value);

}  // namespace bwca
