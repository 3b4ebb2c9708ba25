// Checks that hold for any command, under whichever requirement asks for them.
#pragma once

#include "test_conformance/support/commands.hpp"

namespace usvm {

// What stands between a command and the user event that holds it back.
enum class Hold : std::uint8_t { WaitList, LastInWaitList, FirstInWaitList, OtherQueue, EarlierCommand };

std::string_view name_of(Hold hold);
Axis<Hold> wait_list_holds();

using NamedQueue = Named<cl_command_queue>;
// Never the session's first queue, which set-up needs.
Axis<NamedQueue> side_queues();

// The command does nothing while it is held, and all that it should once it is let go.
void check_held(RequirementId id, CommandFixture& fixture, Command command, cl_command_queue where, Hold hold,
                bool with_event);
// The call does not return before the command is let go, and the command is done when it returns.
void check_blocks(RequirementId id, CommandFixture& fixture, Command command, cl_command_queue where, Hold hold,
                  bool with_event);
void check_event_type(RequirementId id, CommandFixture& fixture, Command command, bool blocking = false);

// Each also checks that the refused call made no event.
void check_null_queue(RequirementId id, CommandFixture& fixture, Command command);
void check_wait_list_shape(RequirementId id, CommandFixture& fixture, Command command);
void check_wait_list_entry(RequirementId id, CommandFixture& fixture, Command command);
void check_wait_list_context(RequirementId id, CommandFixture& fixture, Command command);
void check_malformed_makes_no_event(CommandFixture& fixture, Command command);

// In a new context each time, since a terminated command leaves its context unfit for more. Ends the case at a failure.
void check_failed_dependency(RequirementId id, CopyFunction copy, Command command, bool fails_later, bool with_event);

}  // namespace usvm
