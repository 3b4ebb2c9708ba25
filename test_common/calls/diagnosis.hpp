// Picks from a log the few calls that explain a failure.
#pragma once

#include "base/formats/run.hpp"
#include "test_common/calls/progress.hpp"
#include "test_common/calls/transcript.hpp"

namespace usvm {

// The failure of a process that has died or hung.
FailedCheck ended_by(Symptom symptom, const Progress& last);
// The calls up to the failure, and the index of the one that it is about.
std::pair<std::vector<Line>, size_t> calls_up_to(const Progress& last, const FailedCheck& check,
                                                 Transcript& transcript);

// Also replaces the marks in `message`. `whole_program` lists every call that does something, not just the last few.
Diagnosis diagnose(const Progress& last, const FailedCheck& check, std::string& message, bool whole_program = false);

}  // namespace usvm
