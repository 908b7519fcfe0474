#pragma once

namespace spoor::os {

// A read from a mapped file faults if another process has cut the file short, as a build does that
// overwrites it. From this call on, that ends the process with `status` and a line that names the
// file. It takes a signal, so it is for a command and not for a library.
void exit_if_mapped_file_shrinks(int status);

}  // namespace spoor::os
