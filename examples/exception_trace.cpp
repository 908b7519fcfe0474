// Where an exception was thrown, from a plain catch, even if the standard library threw it.
//
//     c++ -g exception_trace.cpp $(pkg-config --cflags --libs spoor-throw)
#include <iostream>
#include <map>
#include <spoor/spoor.hpp>
#include <string>

int port_of(const std::map<std::string, int>& services, const std::string& name) {
  return services.at(name);
}

int main() {
  try {
    std::cout << port_of({{"http", 80}}, "gopher") << '\n';
  } catch (const std::exception& error) {
    std::cout << "failed: " << error.what() << '\n' << spoor::Trace::of_current_exception();
  }
}
