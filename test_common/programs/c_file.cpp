#include "test_common/programs/c_file.hpp"

#include <cmath>
#include <set>

#include "test_common/base/text.hpp"
#include "test_common/programs/c_parts.hpp"
#include "test_common/programs/statements.hpp"

namespace usvm::programs {
namespace {

constexpr double kHangSeconds = 20;

// Of calls that core has too.
constexpr Suspects kNewForms = suspect(req::memcpy_zero_size) | suspect(req::fill_zero_size) |
                               suspect(req::arg_null_launch) | suspect(req::memcpyprops_no_properties);

// Neither a star and a slash nor a backslash from a driver can end it.
std::string block_comment(std::string_view text) {
  std::string comment = "/*\n";
  for (const std::string& line : split(text, '\n')) {
    comment += " * ";
    for (char letter : one_line(line)) {
      if ((letter == '/' && comment.back() == '*') || (letter == '*' && comment.back() == '/')) comment += ' ';
      comment += letter;
    }
    comment += '\n';
  }
  return comment + " */\n";
}

// Our kernels have neither quotes nor backslashes.
std::string string_literal(std::string_view source) {
  std::string literal;
  for (const std::string& line : split(source, '\n')) literal += formatted("\n      \"{}\\n\"", line);
  return literal;
}

std::string declarations(const Script& script) {
  std::string text;
  for (size_t memory = 1 + kStagingCount; memory < script.memories.size(); ++memory) {
    const bool is_svm = script.memories[memory].kind == MemoryKind::Svm;
    text += formatted("  {} {};\n", is_svm ? "unsigned char*" : "cl_mem", expression_for(script, {memory}));
  }
  for (size_t kernel = 0; kernel < script.kernel_count; ++kernel) text += formatted("  cl_kernel k{};\n", kernel);
  for (size_t position = 0; position < script.calls.size(); ++position) {
    if (script.calls[position].gives_event) text += formatted("  cl_event e{};\n", position);
  }
  return text;
}

std::string body(const Script& script, const Target& target, size_t failing) {
  std::string text;
  for (size_t position = 0; position < script.calls.size(); ++position) {
    const Statement statement = statement_for(script, target, position);
    text += formatted("  {};{}\n", statement.returns_error ? "CHECK(" + statement.text + ")" : statement.text,
                      position == failing ? "  // the fault showed here" : "");
    if (!statement.check.empty()) text += formatted("  {};\n", statement.check);
  }
  return text;
}

// What makes the context, and the queues and programs that the calls use.
std::string set_up(const Script& script, const Target& target, const CFileHeading& heading) {
  std::string text =
      formatted("  choose_device(argc > 1 ? atoi(argv[1]) : {}, argc > 2 ? atoi(argv[2]) : {}, {:#x});\n",
                heading.platform, heading.device, heading.device_type);
  if (target.partner == Partner::OtherHalf) text += "  split_device();\n";
  if (target.partner == Partner::OtherDevice)
    text += formatted("  second_device = nth_device(CL_DEVICE_TYPE_ALL, {});\n", target.partner_index);
  text += "  make_context();\n";
  if (uses_extension(script, target)) text += "  load_extension();\n";

  constexpr std::string_view kProperties[] = {"0", "CL_QUEUE_PROFILING_ENABLE",
                                              "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"};
  std::set<std::uint32_t> queues;
  std::set<std::uint64_t> functions;
  for (const Call& call : script.calls) {
    if (call.has_queue()) queues.insert(call.queue);
    if (call.verb == Verb::CreateKernel) functions.insert(call.value);
  }
  for (std::uint32_t queue : queues) {
    const bool is_apart = queue == 1 && target.partner != Partner::SameDevice;
    text += formatted("  cl_command_queue q{} = make_queue({}, {});\n", queue, is_apart ? "second_device" : "device",
                      kProperties[is_apart ? 0 : queue]);
  }
  for (std::uint64_t function : functions) {
    const KernelId id = kKernelIds[function];
    text += formatted("  cl_program {}_program = build({});\n", id.name,
                      string_literal(all_kernel_files()[id.file].source));
  }
  if (!functions.empty()) text += formatted("  const size_t group_size = {};\n", target.group_size);
  return text;
}

}  // namespace

bool uses_extension(const Script& script, const Target& target) {
  return std::ranges::any_of(script.calls, [&](const Call& call) {
    const bool is_new_type =
        call.verb == Verb::Allocate && target.types[script.memories[call.place.memory].type].origin == Origin::Table;
    return is_new_type || call.verb == Verb::FreeWithProperties || call.verb == Verb::Query ||
           call.verb == Verb::AllowIndirect || has_any(call.cites, kNewForms);
  });
}

std::string c_file(const Script& script, const Target& target, size_t failing, const CFileHeading& heading) {
  std::string round = formatted("  alarm({});  // ends a hang\n", std::ceil(kHangSeconds * heading.timeout_scale)) +
                      body(script, target, failing);
  round = formatted("  for (int round = 0; round < {}; ++round) {{\n{}  }}\n", heading.rounds, indented(round, "  "));
  const std::string calls = set_up(script, target, heading) + declarations(script) + "\n" + round;
  std::string text = block_comment(heading.story + "\n" + std::string(kCUsage));
  text += formatted("{}\nenum {{ NOISE_LENGTH = {}, LEADING_ZEROS = {}, STAGING_SIZE = {} }};\n", kCIncludes,
                    kNoiseLength, kLeadingZeros, kLargestSize);
  for (const CPart& part : kCParts) {
    if (calls.find(part.sign_of_use) != std::string::npos) text += part.code;
  }
  return text +
         formatted("\nint main(int argc, char** argv) {{\n{}\n  puts(\"The fault did not show.\");\n  return 0;\n}}\n",
                   calls);
}

}  // namespace usvm::programs
