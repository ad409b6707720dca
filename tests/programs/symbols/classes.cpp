// Each kind of C++ name. Constructors have aliases, and some library code lies in another module.
#include <map>
#include <string>

namespace net
{
struct Socket {
	explicit Socket(int descriptor);
	int read(char *buffer, int size) const;
	std::string peer();
	int operator()(int value);
	int fd;
};

Socket::Socket(int descriptor) : fd(descriptor)
{
}

int Socket::read(char *buffer, int size) const
{
	struct Local {
		static int twice(int value)
		{
			return 2 * value;
		}
	};
	auto add = [this](int value) { return fd + value; };
	return add(Local::twice(size));
}

std::string Socket::peer()
{
	return std::to_string(fd);
}

int Socket::operator()(int value)
{
	return fd + value;
}
} // namespace net

template <typename T> struct Box {
	T get()
	{
		return T();
	}
};

namespace
{
template <typename T> T hidden(T value)
{
	return value;
}
} // namespace

int main(int argc, char **argv)
{
	net::Socket socket(argc);
	std::map<std::string, int> peers;
	for (int i = 0; i < 9; i++) {
		peers[socket.peer()] = socket.read(argv[0], i) + socket(Box<int>().get());
		socket.fd += hidden(i);
	}
}
