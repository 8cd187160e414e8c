// Threads that share the tasks of one kernel call.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <thread>
#include <utility>

#ifndef _WIN32
#include <pthread.h>
#endif

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#endif

#include "kernels.h"
#include "memory.h"

namespace heedful {

// The caller works too, and waits only for tasks that a helper has begun. So a helper that is asleep,
// descheduled or missing costs speed and nothing else.
class Pool {
 public:
  explicit Pool(int threads) : threads_(threads) {
#ifndef _WIN32
    [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++generation_; });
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

 private:
  static constexpr int kEagerSpins = 2000;
  static constexpr std::chrono::milliseconds kStayAwake{2};  // longer than Python takes between two steps
  static constexpr int kNobody = 0;

  // One more in a forked child, which has neither the helpers nor the caller who held the pool.
  static inline int generation_ = 1;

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
        const auto bedtime = std::chrono::steady_clock::now() + kStayAwake;
        for (int spins = 0; unclaimed.load().empty() && !closed; ++spins) {
          relax(spins);
          if (spins < kEagerSpins || std::chrono::steady_clock::now() < bedtime) continue;
          ++sleepers;
          const int seen = alarm;
          if (unclaimed.load().empty() && !closed) alarm.wait(seen);
          --sleepers;
          break;
        }
      }
    }
  };

  int threads_;
  std::shared_ptr<Shared> shared_;
  int started_in_ = 0;                  // the generation that has the helpers
  std::atomic<int> taken_in_{kNobody};  // the generation of the caller whose turn it is
};

}  // namespace heedful
