// Threads that share the tasks of one kernel call, and do chores between calls.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <pthread.h>
#endif

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#endif

#include "kernels.h"
#include "memory.h"

namespace heedful {

// Work that goes on in short turns, with nobody waiting for it.
struct Chore {
  virtual ~Chore() = default;
  virtual bool help() = 0;  // takes a turn, or says that there is none to take
};

// The caller works too, and waits only for tasks that a helper has begun. So a helper that is asleep,
// descheduled or missing costs speed and nothing else.
class Pool {
 public:
  explicit Pool(int threads) : threads_(threads) {
#ifndef _WIN32
    [[maybe_unused]] static const int once = pthread_atfork(pause_chores, [] { --forks_; }, begin_generation);
#endif
    start_helpers();
  }
  Pool(const Pool&) = delete;
  ~Pool() {
    shared_->closed = true;
    shared_->wake();
  }

  int threads() const { return threads_; }

  // Calls task(0) ... task(count - 1). A second caller works alone rather than wait.
  // If a task throws, on whichever thread, those not yet begun are skipped and the caller gets the exception.
  template <class Task>
  void run(Index count, const Task& task) {
    if (count <= 1 || threads_ == 1 || !take()) {
      for (Index i = 0; i < count; ++i) task(i);
      return;
    }
    const Turn turn{*this};
    if (started_in_ != generation_) start_helpers();
    Shared& s = *shared_;
    s.task = &task;
    s.call = [](const void* function, Index i) { (*static_cast<const Task*>(function))(i); };
    s.unfinished.store(count, std::memory_order_relaxed);
    s.unclaimed = Tasks{0, static_cast<std::uint32_t>(count)};
    if (s.sleepers > 0) s.wake();
    s.work(true);
    for (int spins = 0; s.unfinished.load(std::memory_order_acquire) > 0; ++spins) relax(spins);
    if (!s.failed) return;
    s.failed = false;
    std::rethrow_exception(std::exchange(s.failure, nullptr));
  }

  // Helpers take turns at it until it has none for them.
  void offer(std::shared_ptr<Chore> chore) {
    if (threads_ == 1) return;
    if (started_in_ != generation_) return run(2, [](Index) {});  // which starts them, in time for the next offer
    shared_->add(std::move(chore));
    if (shared_->sleepers > 0) shared_->wake();
  }

 private:
  static constexpr int kEagerSpins = 2000;
  static constexpr std::chrono::milliseconds kStayAwake{2};  // longer than Python takes between two steps
  static constexpr int kNobody = 0;

  // One more in a forked child, which has neither the helpers nor the caller who held the pool.
  static inline int generation_ = 1;

  // A fork waits for the turns in progress, so that the child finds every chore whole.
  static inline std::atomic<int> forks_{0}, turns_{0};

  static void pause_chores() {
    ++forks_;
    while (turns_ > 0) std::this_thread::yield();
  }

  static void begin_generation() { ++generation_, forks_ = 0, turns_ = 0; }

  bool take() { return taken_in_.exchange(generation_, std::memory_order_acquire) != generation_; }

  struct Turn {
    Pool& pool;
    ~Turn() { pool.taken_in_.store(kNobody, std::memory_order_release); }
  };

  void start_helpers() {
    shared_ = std::make_shared<Shared>();
    started_in_ = generation_;
    try {
      for (int i = 1; i < threads_; ++i) std::thread([shared = shared_] { shared->help(); }).detach();
    } catch (const std::exception&) {  // the system has no more threads, or no memory: work with those that started
    }
  }

  // glibc makes a thread's own variables at their first use, and aborts if there is no memory then.
  // Throwing an exception uses some too.
  static void make_thread_locals() {
    task_memory();
    [[maybe_unused]] volatile int unwinding = std::uncaught_exceptions();
  }

  static void relax(int spins) {
    if (spins >= kEagerSpins) return std::this_thread::yield();
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  struct alignas(8) Tasks {
    std::uint32_t first, last;
    bool empty() const { return first == last; }
  };

  struct alignas(64) Shared {
    std::atomic<Tasks> unclaimed{Tasks{0, 0}};
    std::atomic<Index> unfinished{0};
    const void* task = nullptr;
    void (*call)(const void*, Index) = nullptr;
    std::atomic<int> sleepers{0}, alarm{0};
    std::atomic<bool> closed{false}, failed{false};
    std::exception_ptr failure;  // the first
    std::mutex mutex;            // guards the chores
    std::vector<std::shared_ptr<Chore>> chores;
    std::atomic<bool> has_chores{false};

    bool is_idle() const { return unclaimed.load().empty() && !has_chores && !closed; }

    void add(std::shared_ptr<Chore> chore) {
      const std::lock_guard lock(mutex);
      if (std::ranges::count(chores, chore) == 0) chores.push_back(std::move(chore));
      has_chores = true;
    }

    void take_turn() {
      std::unique_lock lock(mutex);
      if (chores.empty()) return;
      std::ranges::rotate(chores, chores.begin() + 1);
      const std::shared_ptr<Chore> chore = chores.back();
      lock.unlock();
      if (chore->help()) return;
      lock.lock();
      std::erase(chores, chore);
      has_chores = !chores.empty();
    }

    void do_chore() {
      ++turns_;
      if (forks_ == 0) take_turn();
      --turns_;
      if (forks_ > 0) std::this_thread::yield();
    }

    void wake() {
      ++alarm;
      alarm.notify_all();
    }

    void attempt(Index i) {
      try {
        if (!failed) call(task, i);
      } catch (...) {
        if (!failed.exchange(true)) failure = std::current_exception();
      }
    }

    // The caller works from the front and helpers from the back, so a core often finds its rows in its own cache.
    void work(bool front) {
      for (Tasks left = unclaimed; !left.empty();) {
        if (!unclaimed.compare_exchange_weak(left, {left.first + front, left.last - !front})) continue;
        attempt(front ? left.first : left.last - 1);
        unfinished.fetch_sub(1, std::memory_order_release);
        left = unclaimed;
      }
    }

    void help() {
      make_thread_locals();
      while (!closed) {
        work(false);
        if (has_chores) do_chore();
        const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
        for (int spins = 0; is_idle(); ++spins) {
          relax(spins);
          if (spins < kEagerSpins || std::chrono::steady_clock::now() < bedtime) continue;
          ++sleepers;
          const int seen = alarm;
          if (is_idle()) alarm.wait(seen);
          --sleepers;
          break;
        }
      }
    }
  };

  int threads_;
  std::shared_ptr<Shared> shared_;
  std::atomic<int> started_in_{0};      // the generation that has the helpers
  std::atomic<int> taken_in_{kNobody};  // the generation of the caller whose turn it is
};

}  // namespace heedful
