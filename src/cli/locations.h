// Where other files are: ours, wherever this program is installed, and the user's programs.
#pragma once

#include <filesystem>
#include <string>

namespace spoor::cli {

// The folder of libspoor-crash.so and the like.
std::filesystem::path library_folder();

// The file that a shell would run for this word. The word itself if there is none.
std::filesystem::path find_on_path(const std::string& program);

}  // namespace spoor::cli
