// Assertions on a Status or Result.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>
#include <utility>

#include "sightline/status.hpp"

namespace sightline {

inline void PrintTo(const Status& status, std::ostream* out) {
  *out << to_string(status.code()) << ": " << status.message();
}

namespace test {

inline constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;

inline const Status& status_of(const Status& status) { return status; }
template <class T>
const Status& status_of(const Result<T>& result) {
  return result.status();
}

template <class Outcome>
testing::AssertionResult succeeded(const Outcome& outcome) {
  if (status_of(outcome).ok()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << status_of(outcome).message();
}

/// EXPECT_TRUE(failed(call(), StatusCode::kInvalidArgument, "part of the message"))
template <class Outcome>
testing::AssertionResult failed(const Outcome& outcome, StatusCode code, const std::string& part) {
  const Status& status = status_of(outcome);
  if (status.code() == code && status.message().find(part) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got " << testing::PrintToString(status) << "\nexpected "
                                     << to_string(code) << " with: " << part;
}

/// The value; a failure ends the test.
template <class T>
T value_of(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().message());
  return *std::move(result);
}

}  // namespace test
}  // namespace sightline

#define ASSERT_OK(outcome) ASSERT_TRUE(::sightline::test::succeeded(outcome))
#define EXPECT_OK(outcome) EXPECT_TRUE(::sightline::test::succeeded(outcome))
