#include "greedy_batch.h"

#include <algorithm>
#include <chrono>

namespace heedful {
namespace {

constexpr Index kFewEach = 6;       // with fewer sentences for each thread, reading the weights outweighs the rest
constexpr Index kEncoderRows = 96;  // tokens that a thread encodes at once: more would leave the level 2 cache
constexpr std::chrono::milliseconds kSlice{1}, kPatientSlice{50};
constexpr Index kPatientShare = 6;  // of the sentences. Python finishes many in a row faster, since its caches are warm

}  // namespace

Index GreedyBatch::add(Request request) {
  const auto& sentence = all_[added_] = std::make_unique<Sentence>(added_, std::move(request));
  const std::lock_guard lock(mutex_);
  waiting_.push_back(sentence.get());
  return added_++;
}

void GreedyBatch::cancel(Index number) {
  if (const auto found = all_.find(number); found != all_.end()) found->second->cancelled = true;
}

std::vector<std::unique_ptr<Sentence>> GreedyBatch::advance(bool patient) {
  const auto deadline = std::chrono::steady_clock::now() + (patient ? kPatientSlice : kSlice);
  const Index enough = patient ? std::ssize(all_) / kPatientShare + 1 : 1;
  std::unique_lock lock(mutex_);
  if (!are_few()) together_.offer(shared_from_this());
  while (std::ssize(over_) < enough && !all_.empty() && std::chrono::steady_clock::now() < deadline) {
    lock.unlock();
    if (!take_turn(true)) std::this_thread::yield();
    lock.lock();
  }
  std::vector<std::unique_ptr<Sentence>> over;
  for (const Sentence* sentence : std::exchange(over_, {})) {
    auto entry = all_.extract(sentence->number);
    if (!sentence->cancelled) over.push_back(std::move(entry.mapped()));
  }
  return over;
}

void GreedyBatch::close() {
  closed_ = true;
  while (helping_ > 0) std::this_thread::yield();
  all_.clear();
}

bool GreedyBatch::help() {
  ++helping_;
  const bool worked = !closed_ && take_turn(false);
  --helping_;
  return worked;
}

bool GreedyBatch::are_few() const { return std::ssize(waiting_) + encoded_ < kFewEach * together_.threads(); }

GreedyBatch::Turn GreedyBatch::begin_turn(bool by_owner) {
  const std::lock_guard lock(mutex_);
  Turn turn{{}, !waiting_.empty() && encoded_ < most_encoded_, are_few()};
  if (turn.is_shared && !by_owner) return turn;
  const Index threads = together_.threads();
  std::deque<Sentence*>& queue = turn.encodes ? waiting_ : ready_;
  Index count = 0;
  if (turn.encodes) {
    Index room = kEncoderRows * (turn.is_shared ? threads : 1);
    for (; count < std::ssize(queue); ++count) {
      room -= std::ssize(queue[count]->request.source);
      if (room < 0 && count > 0) break;
    }
  } else {
    count = std::min(std::ssize(queue), turn.is_shared ? encoded_ : (encoded_ + threads - 1) / threads);
  }
  turn.sentences.assign(queue.begin(), queue.begin() + count);
  queue.erase(queue.begin(), queue.begin() + count);
  if (turn.encodes) encoded_ += count;
  return turn;
}

// Whatever goes wrong, Python's own search will meet it again, and can tell whose fault it is.
bool GreedyBatch::take_turn(bool by_owner) {
  const Turn turn = begin_turn(by_owner);
  if (turn.sentences.empty()) return false;
  try {
    std::vector<Sentence*> wanted = turn.sentences;
    std::erase_if(wanted, [](const Sentence* sentence) { return sentence->cancelled.load(); });
    Cpu& cpu = turn.is_shared ? together_ : alone_;
    turn.encodes ? model_.encode(cpu, wanted) : model_.step(cpu, wanted);
  } catch (const std::exception&) {
    for (Sentence* sentence : turn.sentences) sentence->fate = Fate::given_up;
  }
  end_turn(turn);
  return true;
}

void GreedyBatch::end_turn(const Turn& turn) {
  const std::lock_guard lock(mutex_);
  for (Sentence* sentence : turn.sentences) {
    const bool is_over = sentence->fate != Fate::open || sentence->cancelled;
    (is_over ? over_ : ready_).push_back(sentence);
    if (is_over) --encoded_;
  }
}

}  // namespace heedful
