/* clang's classic hooks name a member of std::string that libstdc++ 12 does not export. */
#include <string>

template class std::basic_string<char>;
