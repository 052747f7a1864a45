#include "sweeps/cuda/device_halo.hpp"

namespace eddyline::cuda {
namespace {

// A large message goes in pieces, so that it crosses PCIe while it passes between the hosts. Ranks that need
// not stage theirs cut them too, as their neighbours may.
constexpr Index kLeastPieceBytes = Index{1} << 20;
constexpr Index kMostRounds = 8;

/// From the largest face of an average block, so that all ranks find the same.
Index round_count(const Flow& flow, Index least_cells) {
  const Subdomain& subdomain = *flow.grid.subdomain;
  const Index3 blocks = flow.whole->partition.blocks();
  Index cells = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto side = [&](int turn) {
      return subdomain.whole[(axis + turn) % 3] / blocks[(axis + turn) % 3];
    };
    cells = std::max(cells, subdomain.ghosts[axis] * side(1) * side(2));
  }
  return std::clamp<Index>(cells / least_cells, 1, kMostRounds);
}

Owner<cudaStream_t> make_urgent_stream() {
  int least = 0;
  int greatest = 0;
  check(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest));
  return {stream, cudaStreamDestroy};
}

std::byte* bytes_of(const std::shared_ptr<void>& buffer) { return static_cast<std::byte*>(buffer.get()); }

/// Takes a rank's message out of a list. It is empty if there was none.
Message take_message(std::vector<Message>& messages, int rank) {
  const auto found = std::ranges::find(messages, rank, &Message::rank);
  if (found == messages.end()) return {};
  const Message message = *found;
  messages.erase(found);
  return message;
}

}  // namespace

DeviceHalo::DeviceHalo(const Flow& flow, const Layout& layout, Index cell_bytes, CudaDevice& device)
    : halo_(flow, layout), comm_(comm_of(flow)), device_(device), cell_bytes_(cell_bytes) {
  if (!flow.grid.subdomain) return;
  // Cuts and ghosts along x are always even.
  const bool in_pairs = !layout.is_sparse() && flow.grid.subdomain->whole[0] % 2 == 0;
  on_device_ = device.allocate_shared(sent_bytes_ + received_bytes_);
  device.count_bytes(sent_bytes_ + received_bytes_);
  send_layer_ = {device.copy_of(padded_indices_in(layout, halo_.send_layer)),
                 ExchangePattern::items(halo_.pattern.out), on_device_.get(), false, in_pairs};
  ghosts_ = {device.copy_of(padded_indices_in(layout, halo_.ghosts)),
             ExchangePattern::items(halo_.pattern.in), bytes_of(on_device_) + sent_bytes_, true, in_pairs};
  ExchangePattern posted = halo_.pattern;
  if (flow.tuning.stages_halo || !comm_.takes_device_memory()) {
    void* pinned = nullptr;
    check(cudaMallocHost(&pinned, sent_bytes_ + received_bytes_));
    on_host_.reset(pinned, cudaFreeHost);
  } else {  // Open MPI is very slow to pass a device buffer from a rank to itself.
    own_out_ = take_message(posted.out, comm_.rank());
    own_in_ = take_message(posted.in, comm_.rank());
  }
  const Index least_cells = kLeastPieceBytes / cell_bytes;
  rounds_ = posted.in_rounds(round_count(flow, least_cells), least_cells);
  while (on_host_ && staged_.size() < rounds_.size()) staged_.push_back(make_event());

  stream_ = make_urgent_stream();
  if (on_host_) inward_stream_ = make_urgent_stream();
  event_ = make_event();
}

cudaStream_t DeviceHalo::fork() {
  make_wait(stream_.get(), device_.stream());
  return stream_.get();
}

void DeviceHalo::join() { make_wait(device_.stream(), stream_.get()); }

void DeviceHalo::make_wait(cudaStream_t later, cudaStream_t earlier) {
  check(cudaEventRecord(event_.get(), earlier));
  check(cudaStreamWaitEvent(later, event_.get()));
}

void DeviceHalo::pack(const Copy& copy) { copy(send_layer_, stream_.get()); }

void DeviceHalo::deliver(const Copy& copy) {
  on_host_ ? pass_through_host() : pass_on_device();
  copy(ghosts_, stream_.get());
  join();
}

void DeviceHalo::exchange(const Copy& copy) {
  fork();
  pack(copy);
  deliver(copy);
}

void DeviceHalo::pass_on_device() {
  std::byte* const sent = bytes_of(on_device_);
  if (own_out_.count > 0) {
    check(cudaMemcpyAsync(sent + sent_bytes_ + own_in_.first * cell_bytes_,
                          sent + own_out_.first * cell_bytes_, own_out_.count * cell_bytes_,
                          cudaMemcpyDefault, stream_.get()));
  }
  if (comm_.size() == 1) return;
  check(cudaStreamSynchronize(stream_.get()));
  for (const ExchangePattern& round : rounds_) post(round, on_device_);
}

void DeviceHalo::pass_through_host() {
  const auto move = [&](const std::vector<Message>& messages, const std::byte* from, std::byte* to,
                        cudaStream_t stream) {
    for (const auto& [rank, first, count] : messages) {
      check(cudaMemcpyAsync(to + first * cell_bytes_, from + first * cell_bytes_, count * cell_bytes_,
                            cudaMemcpyDefault, stream));
    }
  };
  for (std::size_t i = 0; i < rounds_.size(); ++i) {
    move(rounds_[i].out, bytes_of(on_device_), bytes_of(on_host_), stream_.get());
    check(cudaEventRecord(staged_[i].get(), stream_.get()));
  }
  for (std::size_t i = 0; i < rounds_.size(); ++i) {
    check(cudaEventSynchronize(staged_[i].get()));
    post(rounds_[i], on_host_);
    move(rounds_[i].in, bytes_of(on_host_) + sent_bytes_, bytes_of(on_device_) + sent_bytes_,
         inward_stream_.get());
  }
  make_wait(stream_.get(), inward_stream_.get());
}

void DeviceHalo::post(const ExchangePattern& round, const std::shared_ptr<void>& buffer) {
  comm_.start({round.out, bytes_of(buffer)}, {round.in, bytes_of(buffer) + sent_bytes_}, cell_bytes_, buffer);
  comm_.finish();
}

}  // namespace eddyline::cuda
