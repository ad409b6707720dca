// An HTTP service that prices orders, with its client in the same thread. For each line on stdin
// it serves argv[1] requests over a socket, and prints the CPU time that they took.
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

#include <nlohmann/json.hpp>
#include <sys/socket.h>
#include <unistd.h>

using nlohmann::json;

static void send_message(int socket, const std::string &first_line, const std::string &body)
{
	const std::string message = first_line + "\r\nContent-Type: application/json\r\n" +
				    "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
				    body;
	if (write(socket, message.data(), message.size()) != ssize_t(message.size()))
		std::abort();
}

static std::string receive_body(int socket)
{
	char bytes[4096];
	const ssize_t size = read(socket, bytes, sizeof(bytes));
	if (size <= 0)
		std::abort();
	const std::string message(bytes, size);
	std::map<std::string, std::string> headers;
	size_t start = message.find("\r\n") + 2;
	for (size_t end; (end = message.find("\r\n", start)) != start; start = end + 2) {
		const size_t colon = message.find(':', start);
		headers[message.substr(start, colon - start)] =
			message.substr(colon + 2, end - colon - 2);
	}
	return message.substr(start + 2, std::stoul(headers.at("Content-Length")));
}

static void serve(int socket)
{
	static std::map<int, double> spent;
	const json order = json::parse(receive_body(socket));
	double total = 0;
	for (const json &line : order["lines"])
		total += line["price"].get<double>() * line["count"].get<int>();
	const json answer = {{"total", total}, {"spent", spent[order["customer"]] += total}};
	send_message(socket, "HTTP/1.1 200 OK", answer.dump());
}

static long long cpu_ns()
{
	timespec now;
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	int ends[2];
	if (argc != 2 || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return 2;
	for (char line[16]; std::fgets(line, sizeof(line), stdin); std::fflush(stdout)) {
		const long long start = cpu_ns();
		for (int id = std::atoi(argv[1]); id > 0; id--) {
			send_message(ends[0], "POST /orders HTTP/1.1",
				     R"({"customer":)" + std::to_string(id % 1000) +
					     R"(,"lines":[{"price":2.5,"count":3},)"
					     R"({"price":19.99,"count":1}]})");
			serve(ends[1]);
			receive_body(ends[0]);
		}
		std::printf("%lld\n", cpu_ns() - start);
	}
	return 0;
}
