#include "test_conformance/random/interpreter.hpp"

#include <exception>

#include "test_conformance/support/free_callback.hpp"
#include "test_conformance/support/pointer_facts.hpp"

namespace usvm::programs {
namespace {

// Static, since a faulty driver may use these after the program has ended.
const os::Pages staging_blocks[kStagingCount] = {os::Pages(kLargestSize), os::Pages(kLargestSize)};

// Indexed by Question.
constexpr PointerQuery kQuestions[] = {ask::kBase,        ask::kSize,   ask::kTypeIndex,
                                       ask::kAccessFlags, ask::kDevice, ask::kCapabilities};

class Interpreter {
 public:
  Interpreter(const Script& script, const TargetObjects& objects, Failure& failure)
      : script_(script),
        given_(objects),
        failure_(failure),
        objects_(script.memories.size()),
        kernels_(script.kernel_count),
        events_(script.calls.size()),
        lists_(script.calls.size()) {
    for (size_t index = 0; index < kStagingCount; ++index)
      note::memory_before_guard_page(objects_[1 + index].begin = staging_blocks[index].begin(), kLargestSize);
  }

  // Leaves the driver fit for the next program.
  ~Interpreter() {
    if (!failure_ && std::uncaught_exceptions() == 0) return;
    settle();
    for (void* pointer : mapped_) svm_unmap({}, pointer);
    settle();
    kernels_.clear();
    for (Object& object : objects_) object.buffer = cl::Buffer();
    for (size_t number = 0; number < objects_.size(); ++number) free_memory(number);
  }

  void run() {
    Blame latest;  // a wait cites nothing, so a crash in it goes to what it waits for
    failure_ = {};
    for (; failure_.position < script_.calls.size(); ++failure_.position) {
      const Call& call = script_.calls[failure_.position];
      failure_.function = call.function;
      if (call.cites != 0) latest = most_ordinary(call.cites);
      failure_.error = UNDER(latest, perform(call));
      failure_.error == CL_SUCCESS ? check(call)
                                   : void(expect_success(failed_with(Symptom::WrongCode), failure_.error));
      if (failure_) return;
    }
  }

 private:
  struct Object {
    std::uint8_t* begin = nullptr;
    bool is_allocated = false;
    cl::Buffer buffer;
  };

  Blame failed_with(Symptom symptom) {
    failure_.symptom = symptom;
    const std::optional<RequirementId> id = blame(script_, failure_, false);
    return id ? *id : kSetUp;
  }

  void require(const Term& condition, std::string_view what) {
    if (condition.value != 0 || failure_) return;
    const Blame answering = failed_with(Symptom::WrongAnswer);
    answering.is_set_up() ? fail_setup(std::string(what), condition)
                          : record_violation(answering.id(), condition, std::string(what));
  }

  void require_equal(std::string_view what, const Term& actual, const Term& expected) {
    if (actual.value != expected.value)
      require(actual == expected,
              formatted("{}: expected {}, actual {}", what, expected.shown_value(), actual.shown_value()));
  }

  // Each of the next two yields what else the call has shown to hold.
  RequirementSet check_bytes(const Call& call) {
    RequirementSet shown = 0;
    for (const Data::Piece& piece : call.data.pieces()) shown |= piece.mark;
    if (!difference_) return shown;
    failure_.witnessed = difference_->mark;
    const Blame answering = failed_with(Symptom::WrongData);
    answering.is_set_up() ? fail_setup("wrong data", *difference_)
                          : void(expect_no_difference(answering.id(), difference_));
    return 0;
  }

  // `places` are the allocations that it may not overlap, and `value` has the requirement that says so.
  RequirementSet check_allocation(const Call& call) {
    const Term start = returned(at(call.place));
    require(start != nullptr, "the allocation is NULL");
    for (Place other : call.places) {
      const size_t other_size = script_.memories[other.memory].size;
      if (failure_ || !Range{start.value, call.size}.overlaps({as_number(at(other)), other_size})) continue;
      objects_[call.place.memory].is_allocated = false;  // or the same block might be freed twice
      failure_.witnessed = call.value;
      require(start + call.size <= at(other) || Term(at(other)) + other_size <= start,
              formatted("the new allocation overlaps {}", shown(at(other))));
    }
    return call.places.empty() ? 0 : call.value;
  }

  Term expected_answer(const Call& call) const {
    const auto question = static_cast<Question>(call.index);
    if (question == Question::Base) return at(call.other);
    return question == Question::Device ? Term(call.value != 0 ? device().id : nullptr) : Term(call.value);
  }

  void check(const Call& call) {
    RequirementSet shown = call.cites;
    if (call.function == Function::expect_pattern) {
      shown |= check_bytes(call);
    } else if (call.function == Function::clSVMAlloc) {
      shown |= check_allocation(call);
    } else if (call.function == Function::clGetSVMPointerInfoKHR) {
      const PointerQuery& question = kQuestions[call.index];
      Term answer(number_at(&answer_, question.width), mark_output(progress().log.end(), &answer_, question.width));
      const Term expected = expected_answer(call);
      answer.is_pointer = expected.is_pointer;
      require_equal(constant_name("query", question.value), answer, expected);
    } else if (call.function == Function::wait_for_callback) {
      require_equal("the callback's pointer", Term(freed_.empty() ? nullptr : freed_.front(), "callback_pointers[0]"),
                    at(call.place));
    } else if (call.function != Function::clSVMFree && call.function != Function::clSVMFreeWithPropertiesKHR) {
      return;  // a command that was merely accepted has shown nothing yet
    }
    for (; shown != 0 && !failure_; shown &= shown - 1) record_holds(most_ordinary(shown));
  }

  std::uint8_t* at(Place place) const { return objects_[place.memory].begin + place.offset; }
  const SvmType& type_of(size_t memory) const { return *given_.types[script_.memories[memory].type]; }

  cl_command_queue queue_numbered(std::uint32_t number) const {
    if (number == 0) return queue();
    if (number == kOutOfOrderQueue) return session().out_of_order_queue();
    return given_.partner != nullptr ? given_.partner->queue() : session().second_queue();
  }

  // It lasts as long as the program, as in a C file.
  std::vector<void*>& list_of(std::span<const Place> places) {
    std::vector<void*>& list = lists_[failure_.position];
    for (Place place : places) list.push_back(at(place));
    return list;
  }

  Data with_addresses(const Data& data) const {
    Data bound;
    for (Data::Piece piece : data.pieces()) {
      if (const auto found = script_.addresses.find(piece.cycle); found != script_.addresses.end())
        piece.cycle = Data(bytes_of(std::array{at(found->second)})).pieces()[0].cycle;
      bound.append(Data(piece));
    }
    return bound;
  }

  cl_int allocate_memory(size_t number) {
    const Memory& memory = script_.memories[number];
    cl_int error = kUnwrittenError;
    void* pointer = allocate(session(), type_of(number), memory.size,
                             {.access = memory.access, .associated = memory.is_associated}, error);
    if (pointer == nullptr && is_shortage(error)) lack_memory(type_of(number), memory.size);
    objects_[number] = {static_cast<std::uint8_t*>(pointer), pointer != nullptr};
    return error;
  }

  void free_memory(size_t number) {
    if (std::exchange(objects_[number].is_allocated, false))
      free_without_extension(session(), type_of(number), at({number}));
  }

  cl_int fill(const Enqueue& how, const Call& call) {
    if (call.value == 0) return svm_fill(how, at(call.place), patterns_.emplace_back(call.data.bytes()), call.size);
    const HostMemory lent(call.data, HostPlace::Static);
    const cl_int error = svm_fill(how, at(call.place), {lent.begin(), lent.size()}, call.size);
    lent.invert();
    return error;
  }

  cl_int enqueue_command(const Call& call) {
    std::vector<cl_event> waits;
    for (size_t position : call.events) waits.push_back(events_[position]());
    const Enqueue how{queue_numbered(call.queue), static_cast<cl_uint>(waits.size()),
                      waits.empty() ? nullptr : waits.data(),
                      call.gives_event ? &events_[failure_.position]() : nullptr, call.is_blocking};
    switch (call.function) {
      case Function::clEnqueueSVMFree:  // with a callback, unless `value` is 0
        objects_[call.place.memory].is_allocated = call.value != 0;
        forget_free_calls();
        return enqueue(how, clEnqueueSVMFree, 1, list_of({&call.place, 1}).data(),
                       call.value != 0 ? note_free : nullptr, nullptr);
      case Function::clEnqueueSVMMemcpy:
        if (call.value == 0) return svm_copy(how, at(call.place), at(call.other), call.size);
        return enqueue(how, ext::clEnqueueSVMMemcpyWithPropertiesKHR, nullptr, how.blocking, at(call.place),
                       at(call.other), call.size);
      case Function::clEnqueueWriteBuffer:
        return enqueue(how, clEnqueueWriteBuffer, objects_[call.place.memory].buffer(), how.blocking, call.place.offset,
                       call.size, at(call.other));
      case Function::clEnqueueReadBuffer:
        return enqueue(how, clEnqueueReadBuffer, objects_[call.other.memory].buffer(), how.blocking, call.other.offset,
                       call.size, at(call.place));
      case Function::clEnqueueSVMMemFill:
        return fill(how, call);
      case Function::clEnqueueSVMMap: {
        const cl_int error = svm_map(how, call.value, at(call.place), call.size);
        if (error == CL_SUCCESS) mapped_.push_back(at(call.place));
        return error;
      }
      case Function::clEnqueueSVMUnmap:
        std::erase(mapped_, at(call.place));
        return svm_unmap(how, at(call.place));
      case Function::clEnqueueSVMMigrateMem:
        return enqueue(how, clEnqueueSVMMigrateMem, call.places.size(),
                       const_cast<const void**>(list_of(call.places).data()), call.numbers.data(), call.value);
      default:
        // The other device may have other limits, and one item is all that a kernel needs.
        return kernels_[call.kernel]->enqueue(how, 1, given_.partner != nullptr ? 1 : Kernel::kUsualGroup);
    }
  }

  cl_int perform(const Call& call) {
    Object& object = objects_[call.place.memory];
    cl_int error = kUnwrittenError;
    switch (call.function) {
      case Function::clSVMAlloc:
        return allocate_memory(call.place.memory);
      case Function::clCreateBuffer:
        object.buffer() = clCreateBuffer(context(), call.other.memory != 0 ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE,
                                         call.size, at(call.other), &error);
        return error;
      case Function::clSVMFree:
        free_memory(call.place.memory);
        break;
      case Function::clSVMFreeWithPropertiesKHR:
        object.is_allocated = false;
        return ext::clSVMFreeWithPropertiesKHR(context(), nullptr, 0, object.begin);
      case Function::clReleaseMemObject:
        return clReleaseMemObject(std::exchange(object.buffer(), nullptr));
      case Function::clGetSVMPointerInfoKHR:
        answer_ = 0xA5A5A5A5A5A5A5A5;
        return ext::clGetSVMPointerInfoKHR(context(), device().id, at(call.place), kQuestions[call.index].value,
                                           kQuestions[call.index].width, &answer_, nullptr);
      case Function::clCreateKernel:
        kernels_[call.kernel].emplace(kKernelIds[call.value]);
        break;
      case Function::clCloneKernel:
        kernels_[call.kernel].emplace(clCloneKernel(kernels_[call.value]->handle(), &error), *kernels_[call.value]);
        return error;
      case Function::clReleaseKernel:
        kernels_[call.kernel].reset();
        break;
      case Function::clSetKernelArgSVMPointer:
        return kernels_[call.kernel]->set(call.index, at(call.place));
      case Function::clSetKernelArg: {
        if (call.numbers.empty()) return kernels_[call.kernel]->set(call.index, object.buffer);
        const std::vector<cl_uint> numbers(call.numbers.begin(), call.numbers.end());
        return clSetKernelArg(kernels_[call.kernel]->handle(), call.index, bytes_of(numbers).size(), numbers.data());
      }
      case Function::clSetKernelExecInfo:
        if (call.index == CL_KERNEL_EXEC_INFO_SVM_PTRS)
          return kernels_[call.kernel]->list_pointers(list_of(call.places));
        return kernels_[call.kernel]->set_flag(call.index, call.value != 0);
      case Function::clCreateUserEvent:
        events_[failure_.position] = cl::Event(user_event_.emplace().event(), true);
        break;
      case Function::clSetUserEventStatus:
        return user_event_->complete();
      case Function::clFlush:
        return clFlush(queue_numbered(call.queue));
      case Function::clFinish:
        return clFinish(queue_numbered(call.queue));
      case Function::clWaitForEvents:
        return clWaitForEvents(1, &events_[call.events.front()]());
      case Function::wait_for_callback:
        freed_ = await_free_call(most_ordinary(call.cites)).pointers;
        break;
      case Function::store_pattern:
        store(at(call.place), with_addresses(call.data));
        break;
      case Function::expect_pattern:
        difference_ = compare(at(call.place), with_addresses(call.data));
        break;
      default:
        return enqueue_command(call);
    }
    return CL_SUCCESS;
  }

  const Script& script_;
  const TargetObjects& given_;
  Failure& failure_;
  std::vector<Object> objects_;
  std::vector<std::optional<Kernel>> kernels_;
  std::vector<cl::Event> events_;  // these two by the call's position
  std::vector<std::vector<void*>> lists_;
  std::vector<Bytes> patterns_;
  std::vector<void*> mapped_;
  std::optional<UserEvent> user_event_;
  // What the latest call of each kind found.
  std::uint64_t answer_ = 0;
  std::vector<void*> freed_;
  std::optional<Difference> difference_;
};

}  // namespace

void interpret(const Script& script, const TargetObjects& objects, Failure& failure) {
  Interpreter(script, objects, failure).run();
}

}  // namespace usvm::programs
