/* The interface of libspoor-leaks.so. A program needs it only to look for leaks before it exits. */
#ifndef SPOOR_LEAKS_H
#define SPOOR_LEAKS_H

#include <spoor/spoor.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reports the blocks that nothing points to now, and returns how many there are. The other threads
 * pause for the scan, and the program goes on. If it cannot look, it says why on standard error and
 * returns SIZE_MAX. Thread-safe, but not signal-safe. */
SPOOR_API size_t spoor_check_leaks(void);

#ifdef __cplusplus
}
#endif

#endif
