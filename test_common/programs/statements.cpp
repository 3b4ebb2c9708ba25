#include "test_common/programs/statements.hpp"

#include "test_common/base/text.hpp"
#include "test_common/svm/allocation.hpp"

namespace usvm::programs {
namespace {

using FlagName = std::pair<cl_bitfield, std::string_view>;
#define FLAG_NAME(flag) FlagName(flag, #flag)

constexpr FlagName kMapFlags[] = {FLAG_NAME(CL_MAP_READ), FLAG_NAME(CL_MAP_WRITE),
                                  FLAG_NAME(CL_MAP_WRITE_INVALIDATE_REGION)};
constexpr FlagName kMigrationFlags[] = {FLAG_NAME(CL_MIGRATE_MEM_OBJECT_HOST),
                                        FLAG_NAME(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)};
constexpr FlagName kMemoryFlags[] = {FLAG_NAME(CL_MEM_READ_WRITE), FLAG_NAME(CL_MEM_WRITE_ONLY),
                                     FLAG_NAME(CL_MEM_READ_ONLY), FLAG_NAME(CL_MEM_SVM_FINE_GRAIN_BUFFER),
                                     FLAG_NAME(CL_MEM_SVM_ATOMICS)};

std::string flag_names(cl_bitfield flags, std::span<const FlagName> known) {
  std::vector<std::string> names;
  for (const auto& [flag, name] : known) {
    if (has_any(flags, flag)) names.emplace_back(name);
  }
  return names.empty() ? "0" : joined(names, " | ");
}

template <class T, class Spell>
std::string array_of(std::string_view type, const std::vector<T>& values, Spell spell) {
  std::vector<std::string> words;
  for (const T& value : values) words.push_back(spell(value));
  return words.empty() ? "NULL" : formatted("({}[]){{{}}}", type, joined(words, ", "));
}

std::string number_array(std::string_view type, const std::vector<size_t>& numbers) {
  return array_of(type, numbers, [](size_t number) { return std::to_string(number); });
}

class StatementWriter {
 public:
  StatementWriter(const Script& script, const Target& target, size_t position)
      : script_(script),
        target_(target),
        position_(position),
        call_(script.calls[position]),
        place_(at(call_.place)),
        other_(at(call_.other)) {}

  Statement write() const {
    switch (call_.verb) {
      case Verb::Allocate:
        return allocation();
      case Verb::CreateBuffer:
        return creation(place_, formatted("context, {}, {}, {}",
                                          call_.other.memory != 0 ? "CL_MEM_USE_HOST_PTR" : "CL_MEM_READ_WRITE",
                                          call_.size, other_));
      case Verb::Free:
        return {formatted("{}{})", type().origin == Origin::Malloc ? "free(" : "clSVMFree(context, ", place_)};
      case Verb::FreeWithProperties:
        return checked("context, NULL, 0, " + place_);
      case Verb::ReleaseBuffer:
        return checked(place_);
      case Verb::Query:
        return query();
      case Verb::CreateKernel:
        return creation(kernel(), formatted("{0}_program, \"{0}\"", kKernelIds[call_.value].name));
      case Verb::CloneKernel:
        return creation(kernel(), formatted("k{}", call_.value));
      case Verb::ReleaseKernel:
        return checked(kernel());
      case Verb::SetPointer:
        return checked(formatted("{}, {}, {}", kernel(), call_.index, place_));
      case Verb::SetBuffer:
        return checked(formatted("{}, {}, sizeof(cl_mem), &{}", kernel(), call_.index, place_));
      case Verb::SetNumbers:
        return checked(formatted("{}, {}, {}, {}", kernel(), call_.index, call_.numbers.size() * sizeof(cl_uint),
                                 number_array("cl_uint", call_.numbers)));
      case Verb::ListPointers:
        return checked(formatted("{}, CL_KERNEL_EXEC_INFO_SVM_PTRS, {} * sizeof(void*), {}", kernel(),
                                 call_.places.size(), pointer_array("void*")));
      case Verb::AllowIndirect:
        return checked(formatted("{}, CL_KERNEL_EXEC_INFO_SVM_INDIRECT_ACCESS_KHR, sizeof(cl_bool), &(cl_bool){{{}}}",
                                 kernel(), call_.value));
      case Verb::CreateGate:
        return creation(event_name(position_), "context");
      case Verb::OpenGate:
        return checked(event_name(call_.events.front()) + ", CL_COMPLETE");
      case Verb::Flush:
      case Verb::Finish:
        return checked(formatted("q{}", call_.queue));
      case Verb::Wait:
        return checked("1, &" + event_name(call_.events.front()));
      case Verb::AwaitCallback:
        return {formatted("await_callback({})", place_)};
      case Verb::Store:
        return each_piece("store");
      case Verb::Compare:
        return each_piece("EXPECT_BYTES");
      case Verb::CheckApart:
        return {formatted("EXPECT(apart({}, {}, {}, {}))", place_, script_.memories[call_.place.memory].size, other_,
                          script_.memories[call_.other.memory].size)};
      default:
        return command();
    }
  }

 private:
  std::string at(Place place) const { return expression_for(script_, place); }
  std::string kernel() const { return formatted("k{}", call_.kernel); }
  static std::string event_name(size_t position) { return formatted("e{}", position); }
  const MemoryType& type() const { return target_.types[script_.memories[call_.place.memory].type]; }

  std::string pointer_array(std::string_view type) const {
    return array_of(type, call_.places, [&](Place place) { return at(place); });
  }

  Statement checked(const std::string& arguments) const {
    return {formatted("{}({})", name_of(call_.verb), arguments), true};
  }

  Statement creation(const std::string& variable, const std::string& arguments) const {
    return {formatted("{} = {}({}, &error)", variable, name_of(call_.verb), arguments), false, "CHECK(error)"};
  }

  Statement allocation() const {
    const Memory& memory = script_.memories[call_.place.memory];
    const std::string exists = formatted("EXPECT({} != NULL)", place_);
    if (type().origin == Origin::Malloc)
      return {formatted("{} = aligned_alloc(128, {})", place_, (memory.size + 127) / 128 * 128)};
    if (type().origin == Origin::CoreAlloc) {
      const std::string flags = flag_names(type().core_flags | core_access(memory.access), kMemoryFlags);
      return {formatted("{} = clSVMAlloc(context, {}, {}, 0)", place_, flags, memory.size), false, exists};
    }
    std::string list;
    if (memory.is_associated) list += "CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR, (uintptr_t)device, ";
    if (memory.access != 0) list += formatted("CL_SVM_ALLOC_ACCESS_FLAGS_KHR, {:#x}, ", memory.access);
    return {formatted("{} = clSVMAllocWithPropertiesKHR(context, {}, {} /* {} */, {}, &error)", place_,
                      list.empty() ? "NULL" : formatted("(cl_ulong[]){{{}0}}", list), type().index, type().label.get(),
                      memory.size),
            false, "CHECK(error); " + exists};
  }

  Statement query() const {
    const QuestionText& question = kQuestions[call_.index];
    std::string expected = formatted("{}U", call_.value);
    if (question.id == CL_SVM_INFO_BASE_PTR_KHR) expected = other_;
    if (question.id == CL_SVM_INFO_ASSOCIATED_DEVICE_HANDLE_KHR) expected = call_.value != 0 ? "device" : "NULL";
    Statement asking = checked(formatted("context, device, {}, {}, sizeof answer.{}, blank_answer(), NULL", place_,
                                         question.name, question.member));
    asking.check = formatted("EXPECT(answer.{} == {})", question.member, expected);
    return asking;
  }

  Statement each_piece(std::string_view function) const {
    std::vector<std::string> statements;
    for (const Piece& piece : call_.pieces) {
      std::string source = formatted("pattern({}, {}, {})", piece.start, piece.period, piece.phase);
      if (piece.period == kNoiseLength) source = formatted("noise_from({})", piece.phase);
      if (piece.is_address) source = formatted("address({}, {})", at(piece.address), piece.phase);
      statements.push_back(formatted("{}({}, {}, {})", function, at(call_.place + piece.offset), piece.size, source));
    }
    return {joined(statements, "; ")};
  }

  // Those between the queue and the wait list.
  std::string command_arguments() const {
    const std::string_view blocking = call_.is_blocking ? "CL_TRUE" : "CL_FALSE";
    switch (call_.verb) {
      case Verb::EnqueueFree:
        return formatted("1, (void*[]){{{}}}, {}, NULL", place_, call_.value != 0 ? "note_free" : "NULL");
      case Verb::Memcpy:
        return formatted("{}{}, {}, {}, {}", call_.value != 0 ? "NULL, " : "", blocking, place_, other_, call_.size);
      case Verb::WriteBuffer:
        return formatted("{}, {}, {}, {}, {}", at({call_.place.memory}), blocking, call_.place.offset, call_.size,
                         other_);
      case Verb::ReadBuffer:
        return formatted("{}, {}, {}, {}, {}", at({call_.other.memory}), blocking, call_.other.offset, call_.size,
                         place_);
      case Verb::Fill: {
        const Piece& piece = call_.pieces.front();
        const std::string pattern = formatted("noise + {}", piece.start);
        return formatted("{}, {}, {}, {}", place_,
                         call_.value != 0 ? formatted("lend({}, {})", pattern, piece.period) : pattern, piece.period,
                         call_.size);
      }
      case Verb::Map:
        return formatted("{}, {}, {}, {}", blocking, flag_names(call_.value, kMapFlags), place_, call_.size);
      case Verb::Unmap:
        return place_;
      case Verb::Migrate:
        return formatted("{}, {}, {}, {}", call_.places.size(), pointer_array("const void*"),
                         number_array("size_t", call_.numbers), flag_names(call_.value, kMigrationFlags));
      default:
        return kernel() + ", 1, NULL, &group_size, &group_size";
    }
  }

  Statement command() const {
    const bool has_properties = call_.verb == Verb::Memcpy && call_.value != 0;
    return {
        formatted("{}{}(q{}, {}, {}, {}, {})", name_of(call_.verb), has_properties ? "WithPropertiesKHR" : "",
                  call_.queue, command_arguments(), call_.events.size(), array_of("cl_event", call_.events, event_name),
                  call_.gives_event ? "&" + event_name(position_) : "NULL"),
        true};
  }

  const Script& script_;
  const Target& target_;
  const size_t position_;
  const Call& call_;
  const std::string place_;
  const std::string other_;
};

}  // namespace

std::string_view name_of(Verb verb) {
  constexpr std::string_view kNames[] = {"allocating",
                                         "clCreateBuffer",
                                         "freeing",
                                         "clSVMFreeWithPropertiesKHR",
                                         "clReleaseMemObject",
                                         "clEnqueueSVMFree",
                                         "clEnqueueSVMMemcpy",
                                         "clEnqueueWriteBuffer",
                                         "clEnqueueReadBuffer",
                                         "clEnqueueSVMMemFill",
                                         "clEnqueueSVMMap",
                                         "clEnqueueSVMUnmap",
                                         "clEnqueueSVMMigrateMem",
                                         "clGetSVMPointerInfoKHR",
                                         "clCreateKernel",
                                         "clCloneKernel",
                                         "clReleaseKernel",
                                         "clSetKernelArgSVMPointer",
                                         "clSetKernelArg",
                                         "clSetKernelArg",
                                         "clSetKernelExecInfo",
                                         "clSetKernelExecInfo",
                                         "clEnqueueNDRangeKernel",
                                         "clCreateUserEvent",
                                         "clSetUserEventStatus",
                                         "clFlush",
                                         "clFinish",
                                         "clWaitForEvents",
                                         "waiting for the callback of clEnqueueSVMFree",
                                         "a write by the host",
                                         "a read by the host",
                                         "comparing addresses"};
  static_assert(std::size(kNames) == static_cast<size_t>(Verb::CheckApart) + 1);
  return kNames[static_cast<size_t>(verb)];
}

std::string expression_for(const Script& script, Place place) {
  const MemoryKind kind = script.memories[place.memory].kind;
  if (kind == MemoryKind::Null) return "NULL";
  const std::string name = kind == MemoryKind::Staging
                               ? formatted("host{}", place.memory - 1)
                               : formatted("{}{}", kind == MemoryKind::Svm ? 'a' : 'b', place.memory - kStagingCount);
  return place.offset == 0 ? name : formatted("{} + {}", name, place.offset);
}

Statement statement_for(const Script& script, const Target& target, size_t position) {
  return StatementWriter(script, target, position).write();
}

std::string listing(const Script& script, const Target& target, size_t last) {
  std::string lines;
  for (size_t position = 0; position <= last && position < script.calls.size(); ++position) {
    const Call& call = script.calls[position];
    const bool touches_svm =
        call.verb != Verb::CheckApart && script.memories[call.place.memory].kind == MemoryKind::Svm;
    if (call.is_opencl() || touches_svm || position == last)
      lines += statement_for(script, target, position).text + "\n";
  }
  return lines;
}

}  // namespace usvm::programs
