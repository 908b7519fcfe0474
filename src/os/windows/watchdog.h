// A thread that does something when time is up. Windows has no signal to do it with.
//
// It is started only after a crash, so a healthy program has no thread of ours. If the crashing
// thread holds a lock that new threads need, it never gets to run. For the reporting thread alone.
#pragma once

#include <cstdint>

namespace spoor::os {

// Replaces the alarm before it. False if there is no watchdog to ring it.
bool set_alarm(uint32_t milliseconds, void (*action)());
void cancel_alarm();
// An action may start just as its alarm is cancelled.
bool is_alarm_due();

// For an action that never returns: the next alarm starts another watchdog.
void retire_watchdog();
bool is_watchdog(uint64_t thread);

}  // namespace spoor::os
