#include "test_common/programs/interpreter.hpp"

#include <atomic>
#include <cstring>
#include <thread>

#include "test_common/check/checks.hpp"
#include "test_common/check/settings.hpp"
#include "test_common/os/memory.hpp"
#include "test_common/programs/statements.hpp"
#include "test_common/svm/allocation.hpp"
#include "test_common/svm/kernel.hpp"

namespace usvm::programs {
namespace {

// The C file makes the same table.
const Bytes& noise_table() {
  static const Bytes table = [] {
    Bytes bytes(kNoiseLength);
    std::uint32_t state = 1;
    for (size_t at = kLeadingZeros; at < kNoiseLength; ++at) bytes[at] = (state = state * 1664525 + 1013904223) >> 24;
    return bytes;
  }();
  return table;
}

// Static, since a faulty driver may use these after the program has ended.
const os::Pages staging_blocks[kStagingCount] = {os::Pages(kLargestSize), os::Pages(kLargestSize)};
alignas(128) std::uint8_t lent_pattern[128];
std::atomic<void*> handed_to_callback;

void CL_CALLBACK note_free(cl_command_queue, cl_uint, void* pointers[], void*) { handed_to_callback = pointers[0]; }

class Interpreter {
 public:
  Interpreter(const Script& script, const Target& target, const Venue& venue, Failure& failure)
      : script_(script),
        target_(target),
        venue_(venue),
        failure_(failure),
        objects_(script.memories.size()),
        kernels_(script.kernel_count),
        events_(script.calls.size()),
        lists_(script.calls.size()) {
    for (size_t index = 0; index < kStagingCount; ++index) objects_[1 + index].begin = staging_blocks[index].begin();
  }

  std::optional<std::string> run() {
    failure_ = {};
    for (size_t position = 0; position < script_.calls.size(); ++position) {
      const Call& call = script_.calls[position];
      announce(position);
      const cl_int error = perform(call);
      if (error != CL_SUCCESS) {
        failure_.error = error;
        complain(Symptom::Error, formatted("{} gave {}", name_of(call.verb), error_name(error)));
      }
      if (failure_) {
        abandon();
        return complaint_;
      }
      for (Suspects rest = shown_by(call); rest != 0; rest &= rest - 1) record_holds(most_ordinary(rest));
    }
    return std::nullopt;
  }

 private:
  struct Object {
    std::uint8_t* begin = nullptr;
    bool is_allocated = false;
    cl::Buffer buffer;
  };

  void announce(size_t position) {
    const Call& call = script_.calls[position];
    failure_.position = position;
    failure_.verb = call.verb;
    if (call.cites != 0) checking(most_ordinary(call.cites));
    settings().trace ? begin_step(statement_for(script_, target_, position).text) : begin_step(name_of(call.verb));
    note_driver_involved();
  }

  // A command that was merely accepted has shown nothing yet.
  static Suspects shown_by(const Call& call) {
    constexpr Verb kConclusive[] = {Verb::Allocate,      Verb::Free,    Verb::FreeWithProperties, Verb::Query,
                                    Verb::AwaitCallback, Verb::Compare, Verb::CheckApart};
    if (std::ranges::count(kConclusive, call.verb) == 0) return 0;
    Suspects shown = call.cites;
    for (const Piece& piece : call.pieces) shown |= piece.witnessed;
    return shown;
  }

  void complain(Symptom symptom, std::string complaint) {
    failure_.symptom = symptom;
    complaint_ = std::move(complaint);
  }

  std::uint8_t* at(Place place) const { return objects_[place.memory].begin + place.offset; }
  const SvmType& type_of(size_t memory) const { return *venue_.types[script_.memories[memory].type]; }

  cl_command_queue queue_numbered(std::uint32_t number) const {
    if (number == 0) return queue();
    if (number == kOutOfOrderQueue) return session().out_of_order_queue();
    return venue_.partner != nullptr ? venue_.partner->queue() : session().second_queue();
  }

  // It lasts as long as the program, as in the C file.
  std::vector<void*>& list_of(std::span<const Place> places) {
    std::vector<void*>& list = lists_[failure_.position];
    for (Place place : places) list.push_back(at(place));
    return list;
  }

  Data data_of(const Piece& piece) const {
    static const Data endless = repeated(noise_table(), kNoiseLength + kLargestSize);
    if (piece.period == kNoiseLength) return endless.slice(piece.phase, piece.size);
    const void* address[] = {at(piece.address)};
    const ByteView cycle =
        piece.is_address ? bytes_of(address) : ByteView(noise_table()).subspan(piece.start, piece.period);
    return repeated(cycle, piece.phase + piece.size).slice(piece.phase, piece.size);
  }

  void compare(const Call& call) {
    for (const Piece& piece : call.pieces) {
      const auto difference = describe_difference(data_of(piece), at(call.place + piece.offset));
      if (!difference) continue;
      failure_.witnessed = piece.witnessed;
      return complain(Symptom::WrongBytes,
                      formatted("at {}: {}", expression_for(script_, call.place + piece.offset), *difference));
    }
  }

  void check_apart(size_t one, size_t other) {
    auto range_of = [&](size_t memory) {
      return Range{reinterpret_cast<std::uintptr_t>(at({memory})), script_.memories[memory].size};
    };
    if (!range_of(one).overlaps(range_of(other))) return;
    objects_[one].is_allocated = false;  // or the same block might be freed twice
    complain(Symptom::WrongAnswer,
             formatted("the allocations at {} and {} overlap", shown(at({one})), shown(at({other}))));
  }

  cl_int allocate_memory(size_t number) {
    const Memory& memory = script_.memories[number];
    cl_int error = kUnwrittenError;
    void* pointer = allocate(session(), type_of(number), memory.size,
                             {.access = memory.access, .associated = memory.is_associated}, error);
    objects_[number] = {static_cast<std::uint8_t*>(pointer), pointer != nullptr};
    if (error == CL_SUCCESS && pointer == nullptr) complain(Symptom::WrongAnswer, "the allocation is NULL");
    return error;
  }

  void free_memory(size_t number) {
    if (!std::exchange(objects_[number].is_allocated, false)) return;
    type_of(number).origin == Origin::Malloc ? std::free(at({number})) : clSVMFree(context(), at({number}));
  }

  void await_callback(const void* expected) {
    while (handed_to_callback == nullptr) std::this_thread::yield();
    const void* actual = handed_to_callback.exchange(nullptr);
    if (actual != expected)
      complain(Symptom::WrongAnswer, formatted("the callback got {}, not {}", shown(actual), shown(expected)));
  }

  template <class T>
  cl_int ask(const Call& call, const T& expected) {
    const QuestionText& question = kQuestions[call.index];
    T actual;
    std::memset(&actual, 0x5A, sizeof(T));
    const cl_int error =
        ext().clGetSVMPointerInfoKHR(context(), device().id, at(call.place), question.id, sizeof(T), &actual, nullptr);
    if (error == CL_SUCCESS && actual != expected) {
      complain(Symptom::WrongAnswer,
               formatted("{}: expected {}, actual {}", question.name, shown(expected), shown(actual)));
    }
    return error;
  }

  cl_int query(const Call& call) {
    switch (static_cast<Question>(call.index)) {
      case Question::Base:
        return ask<void*>(call, at(call.other));
      case Question::Size:
        return ask<size_t>(call, call.value);
      case Question::TypeIndex:
        return ask(call, static_cast<cl_uint>(call.value));
      case Question::Device:
        return ask<void*>(call, call.value != 0 ? device().id : nullptr);
      default:
        return ask<cl_bitfield>(call, call.value);
    }
  }

  cl_int set_numbers(const Call& call) const {
    const std::vector<cl_uint> numbers(call.numbers.begin(), call.numbers.end());
    return clSetKernelArg(kernels_[call.kernel]->handle(), call.index, bytes_of(numbers).size(), numbers.data());
  }

  cl_int enqueue(const Call& call) {
    std::vector<cl_event> waits;
    for (size_t position : call.events) waits.push_back(events_[position]());
    const auto count = static_cast<cl_uint>(waits.size());
    const cl_event* list = waits.empty() ? nullptr : waits.data();
    cl_event* event = call.gives_event ? &events_[failure_.position]() : nullptr;
    cl_command_queue on = queue_numbered(call.queue);
    const cl_bool blocking = call.is_blocking;
    switch (call.verb) {
      case Verb::EnqueueFree:
        objects_[call.place.memory].is_allocated = call.value != 0;
        handed_to_callback = nullptr;
        return clEnqueueSVMFree(on, 1, list_of({&call.place, 1}).data(), call.value != 0 ? note_free : nullptr, nullptr,
                                count, list, event);
      case Verb::Memcpy:
        if (call.value == 0)
          return clEnqueueSVMMemcpy(on, blocking, at(call.place), at(call.other), call.size, count, list, event);
        return ext().clEnqueueSVMMemcpyWithPropertiesKHR(on, nullptr, blocking, at(call.place), at(call.other),
                                                         call.size, count, list, event);
      case Verb::WriteBuffer:
        return clEnqueueWriteBuffer(on, objects_[call.place.memory].buffer(), blocking, call.place.offset, call.size,
                                    at(call.other), count, list, event);
      case Verb::ReadBuffer:
        return clEnqueueReadBuffer(on, objects_[call.other.memory].buffer(), blocking, call.other.offset, call.size,
                                   at(call.place), count, list, event);
      case Verb::Fill: {
        const Piece& piece = call.pieces.front();
        const void* pattern = &noise_table()[piece.start];
        if (call.value != 0) pattern = std::memcpy(lent_pattern, pattern, piece.period);
        const cl_int error =
            clEnqueueSVMMemFill(on, at(call.place), pattern, piece.period, call.size, count, list, event);
        std::memset(lent_pattern, 0x5A, sizeof lent_pattern);
        return error;
      }
      case Verb::Map: {
        const cl_int error = clEnqueueSVMMap(on, blocking, call.value, at(call.place), call.size, count, list, event);
        if (error == CL_SUCCESS) mapped_.push_back(at(call.place));
        return error;
      }
      case Verb::Unmap:
        std::erase(mapped_, at(call.place));
        return clEnqueueSVMUnmap(on, at(call.place), count, list, event);
      case Verb::Migrate:
        return clEnqueueSVMMigrateMem(on, static_cast<cl_uint>(call.places.size()),
                                      const_cast<const void**>(list_of(call.places).data()), call.numbers.data(),
                                      call.value, count, list, event);
      default:
        return kernels_[call.kernel]->enqueue({.queue = on, .wait_list = waits, .event = event});
    }
  }

  cl_int perform(const Call& call) {
    Object& object = objects_[call.place.memory];
    cl_int error = kUnwrittenError;
    switch (call.verb) {
      case Verb::Allocate:
        return allocate_memory(call.place.memory);
      case Verb::CreateBuffer:
        object.buffer() = clCreateBuffer(context(), call.other.memory != 0 ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE,
                                         call.size, at(call.other), &error);
        return error;
      case Verb::Free:
        free_memory(call.place.memory);
        break;
      case Verb::FreeWithProperties:
        object.is_allocated = false;
        return ext().clSVMFreeWithPropertiesKHR(context(), nullptr, 0, object.begin);
      case Verb::ReleaseBuffer:
        return clReleaseMemObject(std::exchange(object.buffer(), nullptr));
      case Verb::Query:
        return query(call);
      case Verb::CreateKernel:
        kernels_[call.kernel].emplace(kKernelIds[call.value]);
        break;
      case Verb::CloneKernel:
        kernels_[call.kernel].emplace(clCloneKernel(kernels_[call.value]->handle(), &error));
        return error;
      case Verb::ReleaseKernel:
        kernels_[call.kernel].reset();
        break;
      case Verb::SetPointer:
        return kernels_[call.kernel]->set(call.index, at(call.place));
      case Verb::SetBuffer:
        return kernels_[call.kernel]->set(call.index, object.buffer);
      case Verb::SetNumbers:
        return set_numbers(call);
      case Verb::ListPointers:
        return kernels_[call.kernel]->list_pointers(list_of(call.places));
      case Verb::AllowIndirect:
        return kernels_[call.kernel]->set_flag(CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR, call.value != 0);
      case Verb::CreateGate:
        closed_gate_ = events_[failure_.position]() = clCreateUserEvent(context(), &error);
        return error;
      case Verb::OpenGate:
        return clSetUserEventStatus(std::exchange(closed_gate_, nullptr), CL_COMPLETE);
      case Verb::Flush:
        return clFlush(queue_numbered(call.queue));
      case Verb::Finish:
        return clFinish(queue_numbered(call.queue));
      case Verb::Wait:
        return clWaitForEvents(1, &events_[call.events.front()]());
      case Verb::AwaitCallback:
        await_callback(object.begin);
        break;
      case Verb::Store:
        data_of(call.pieces.front()).copy_to(at(call.place));
        break;
      case Verb::Compare:
        compare(call);
        break;
      case Verb::CheckApart:
        check_apart(call.place.memory, call.other.memory);
        break;
      default:
        return enqueue(call);
    }
    return CL_SUCCESS;
  }

  // Leaves the driver fit for the next program.
  void abandon() {
    const SetupScope setup;
    begin_step("cleaning up after a failed program");
    if (closed_gate_ != nullptr) clSetUserEventStatus(closed_gate_, CL_COMPLETE);
    settle();
    for (void* pointer : mapped_) clEnqueueSVMUnmap(queue(), pointer, 0, nullptr, nullptr);
    settle();
    kernels_.clear();
    for (Object& object : objects_) object.buffer = cl::Buffer();
    for (size_t number = 0; number < objects_.size(); ++number) free_memory(number);
  }

  const Script& script_;
  const Target& target_;
  const Venue& venue_;
  Failure& failure_;
  std::string complaint_;
  std::vector<Object> objects_;
  std::vector<std::optional<Kernel>> kernels_;
  std::vector<cl::Event> events_;  // these two by the call's position
  std::vector<std::vector<void*>> lists_;
  std::vector<void*> mapped_;
  cl_event closed_gate_ = nullptr;
};

}  // namespace

std::optional<std::string> interpret(const Script& script, const Target& target, const Venue& venue, Failure& failure) {
  return Interpreter(script, target, venue, failure).run();
}

}  // namespace usvm::programs
