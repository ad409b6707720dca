// Makes up texts, counts their words, and passes the ranking through JSON.
var syllables = ['ka', 'lo', 'mi', 'ne', 'ru', 'sha', 'ti', 'vo'];
var seed = 1;

function pick(list) {
	seed = (seed * 48271) % 2147483647;
	return list[seed % list.length];
}

function compose(length) {
	var words = [];
	while (words.length < length)
		words.push(pick(syllables) + pick(syllables));
	return words.join(' ');
}

function rank(text) {
	var counts = {};
	text.match(/[a-z]+/g).forEach(function (word) {
		counts[word] = (counts[word] || 0) + 1;
	});
	return Object.keys(counts).map(function (word) {
		return {word: word, count: counts[word]};
	}).sort(function (a, b) {
		return b.count - a.count || a.word.localeCompare(b.word);
	});
}

var texts = Number(argument) || 20;
var top;
for (var i = 0; i < texts; i++)
	top = JSON.parse(JSON.stringify(rank(compose(200))))[0];
'ranked the words of ' + texts + ' texts; the last has "' + top.word + '" ' + top.count + ' times';
