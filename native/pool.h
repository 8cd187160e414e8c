// Threads that share the tasks of one kernel call.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <system_error>
#include <thread>

#if defined(__x86_64__) || defined(_M_X64)
#include <immintrin.h>
#endif

#include "kernels.h"

namespace heedful {

// The caller works too, and waits only for tasks that a helper has begun. So a helper that is asleep,
// descheduled or gone (after a fork) costs speed and nothing else.
class Pool {
 public:
  explicit Pool(int threads) : threads_(threads), shared_(std::make_shared<Shared>()) {
    try {
      for (int i = 1; i < threads; ++i) std::thread([shared = shared_] { shared->help(); }).detach();
    } catch (const std::system_error&) {  // the system has no more threads: work with those that started
    }
  }
  Pool(const Pool&) = delete;
  ~Pool() {
    shared_->closed = true;
    shared_->wake();
  }

  int threads() const { return threads_; }

  // Calls task(0) ... task(count - 1), which must not throw. A second caller works alone rather than wait.
  template <class Task>
  void run(Index count, const Task& task) {
    Shared& s = *shared_;
    if (count <= 1 || threads_ == 1 || taken_.exchange(true, std::memory_order_acquire)) {
      for (Index i = 0; i < count; ++i) task(i);
      return;
    }
    s.task = &task;
    s.call = [](const void* function, Index i) { (*static_cast<const Task*>(function))(i); };
    s.unfinished.store(count, std::memory_order_relaxed);
    s.unclaimed = Tasks{0, static_cast<std::uint32_t>(count)};
    if (s.sleepers > 0) s.wake();
    s.work(true);
    for (int spins = 0; s.unfinished.load(std::memory_order_acquire) > 0; ++spins) relax(spins);
    taken_.store(false, std::memory_order_release);
  }

 private:
  static constexpr int kEagerSpins = 2000;
  static constexpr std::chrono::milliseconds kStayAwake{2};  // longer than Python takes between two steps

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
    std::atomic<bool> closed{false};

    void wake() {
      ++alarm;
      alarm.notify_all();
    }

    // The caller works from the front and helpers from the back, so a core often finds its rows in its own cache.
    void work(bool front) {
      for (Tasks left = unclaimed; !left.empty();) {
        if (!unclaimed.compare_exchange_weak(left, {left.first + front, left.last - !front})) continue;
        call(task, front ? left.first : left.last - 1);
        unfinished.fetch_sub(1, std::memory_order_release);
        left = unclaimed;
      }
    }

    void help() {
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
  std::atomic<bool> taken_{false};
};

}  // namespace heedful
