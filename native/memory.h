// Addressing and scratch memory, for the whole operations.
#pragma once

#include <vector>

#include "kernels.h"

namespace heedful {

template <class T>
T* row_of(const Rows<T>& rows, Index row) {
  return rows.data + row * rows.stride;
}

// The memory of the task that this thread is running.
inline std::vector<float>& task_memory() {
  thread_local std::vector<float> memory;
  return memory;
}

// Memory that a thread keeps between calls, aligned to a cache line.
template <class T>
T* at_least(std::vector<T>& memory, Index count) {
  if (std::ssize(memory) < count + 64) memory.resize(count + 64);
  return memory.data() + (64 - reinterpret_cast<std::uintptr_t>(memory.data()) % 64) % 64 / sizeof(T);
}

}  // namespace heedful
