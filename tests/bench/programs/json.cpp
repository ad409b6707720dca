// Builds, prints, parses and reads a document with nlohmann/json, argv[1] times.
#include <cstdio>
#include <cstdlib>
#include <string>

#include <nlohmann/json.hpp>

using nlohmann::json;

static json make_order(int id)
{
	json order = {
		{"id", id}, {"customer", "customer-" + std::to_string(id)}, {"paid", id % 3 == 0}};
	for (int line = 0; line <= id % 7; line++)
		order["lines"].push_back(
			{{"item", id * 31 + line}, {"price", 0.25 * (id % 97 + line)}});
	return order;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	double total = 0;
	for (int id = std::atoi(argv[1]); id > 0; id--) {
		const json order = json::parse(make_order(id).dump());
		for (const json &line : order["lines"])
			total += line["price"].get<double>();
	}
	std::printf("total %.2f\n", total);
	return 0;
}
