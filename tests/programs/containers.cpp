// Calls a good many functions, the same ones on every run: the library's templates are compiled in.
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

int main()
{
	std::map<int, std::vector<int>> groups;
	for (int i = 0; i < 2000; i++)
		groups[i * 37 % 101].push_back(i * 7919 % 1009);
	int sum = 0;
	for (int key = 90; key < 110; key++) {
		try {
			std::vector<int> &group = groups.at(key);
			std::sort(group.begin(), group.end());
			sum += group[1];
		} catch (...) {
			sum++;
		}
	}
	std::printf("%d\n", sum);
}
