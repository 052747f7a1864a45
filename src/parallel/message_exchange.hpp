#pragma once

#include "parallel/communicator.hpp"

namespace eddyline {

/// Messages that pass between the same ranks again and again. Each list lies end to end in its buffer.
struct ExchangePattern {
  std::vector<Message> out;
  std::vector<Message> in;

  static Index items(const std::vector<Message>& messages) {
    return messages.empty() ? 0 : messages.back().first + messages.back().count;
  }

  /// Ranks must come in order.
  static void add(std::vector<Message>& messages, int rank, Index count) {
    if (count == 0) return;
    if (messages.empty() || messages.back().rank != rank) messages.push_back({rank, items(messages), 0});
    messages.back().count += count;
  }

  /// The same exchange as `round_count` in a row, so that the copying of one piece can overlap the transit of
  /// the next. Round i has piece i of each message that has so many. Both ends cut a message alike, into
  /// pieces of at least `least_items`.
  [[nodiscard]] std::vector<ExchangePattern> in_rounds(Index round_count, Index least_items) const {
    std::vector<ExchangePattern> rounds(round_count);
    for (const auto list : {&ExchangePattern::out, &ExchangePattern::in}) {
      for (const auto& [rank, first, count] : this->*list) {
        const Index pieces = std::clamp<Index>(count / least_items, 1, round_count);
        for (Index i = 0; i < pieces; ++i) {
          const Index start = count * i / pieces;
          (rounds[i].*list).push_back({rank, first + start, count * (i + 1) / pieces - start});
        }
      }
    }
    return rounds;
  }
};

/// Host buffers for an ExchangePattern, with items of `width` numbers.
template <class Number>
class MessageExchange {
 public:
  MessageExchange(Communicator& comm, ExchangePattern pattern, Index width = 1)
      : comm_(comm),
        pattern_(std::move(pattern)),
        width_(width),
        sent_(width * ExchangePattern::items(pattern_.out)),
        numbers_(std::make_shared<std::vector<Number>>(sent_ + width * ExchangePattern::items(pattern_.in))) {
  }

  [[nodiscard]] std::span<Number> outbox() { return std::span(*numbers_).first(sent_); }
  [[nodiscard]] Index bytes() const { return static_cast<Index>(std::span(*numbers_).size_bytes()); }

  void send() {
    comm_.start({pattern_.out, std::as_writable_bytes(outbox()).data()},
                {pattern_.in, std::as_writable_bytes(inbox()).data()}, width_ * Index{sizeof(Number)},
                numbers_);
  }
  void poll() { comm_.poll(); }

  /// Waits for what the others have sent.
  std::span<Number> receive() {
    comm_.finish();
    return inbox();
  }

 private:
  [[nodiscard]] std::span<Number> inbox() { return std::span(*numbers_).subspan(sent_); }

  Communicator& comm_;
  ExchangePattern pattern_;
  Index width_;
  Index sent_;
  std::shared_ptr<std::vector<Number>> numbers_;
};

}  // namespace eddyline
