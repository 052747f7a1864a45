#include "parallel/message_exchange.hpp"

#include <gtest/gtest.h>

namespace eddyline {
namespace {

using Pieces = std::vector<std::array<Index, 3>>;

Pieces pieces_of(const std::vector<Message>& messages) {
  Pieces pieces;
  for (const auto& [rank, first, count] : messages) pieces.push_back({rank, first, count});
  return pieces;
}

TEST(ExchangePattern, OnlyLargeMessagesAreCutIntoRounds) {
  ExchangePattern pattern;
  ExchangePattern::add(pattern.out, 1, 100);
  ExchangePattern::add(pattern.out, 4, 7);
  ExchangePattern::add(pattern.in, 2, 25);
  const std::vector<ExchangePattern> rounds = pattern.in_rounds(3, 10);
  ASSERT_EQ(rounds.size(), 3);
  EXPECT_EQ(pieces_of(rounds[0].out), (Pieces{{1, 0, 33}, {4, 100, 7}}));
  EXPECT_EQ(pieces_of(rounds[1].out), (Pieces{{1, 33, 33}}));
  EXPECT_EQ(pieces_of(rounds[2].out), (Pieces{{1, 66, 34}}));
  EXPECT_EQ(pieces_of(rounds[0].in), (Pieces{{2, 0, 12}}));
  EXPECT_EQ(pieces_of(rounds[1].in), (Pieces{{2, 12, 13}}));
  EXPECT_TRUE(rounds[2].in.empty());
}

}  // namespace
}  // namespace eddyline
