#pragma once

#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "bwca/core/types.hpp"

namespace bwca {

/// Bad input that particular points cause.
class PointError : public std::invalid_argument {
 public:
  PointError(std::string reason, std::vector<Index> points);

  [[nodiscard]] const std::string& reason() const { return reason_; }
  [[nodiscard]] const std::vector<Index>& points() const { return points_; }

 private:
  std::string reason_;
  std::vector<Index> points_;
};

/// Points that cannot be served.
class UnreachableError : public PointError {
 public:
  using PointError::PointError;
};

/// The search neither served every point nor proved that impossible. An exact solver can decide.
class UndecidedError : public UnreachableError {
 public:
  using UnreachableError::UnreachableError;
};

/// No plan meets the size limits.
class LimitError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// The search neither met the size limits nor proved that impossible. An exact solver can decide.
class PackingUndecidedError : public LimitError {
 public:
  using LimitError::LimitError;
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
