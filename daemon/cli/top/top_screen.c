#include "cli/top/top_screen.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/text.h"

enum {
	STATUS_LINE,
	REMARK_LINE,
	HEADING_LINE,
	FIRST_ROW_LINE,
};

enum {
	MOST_FILTER_BYTES = 256,
	ESCAPE = 27,
	/* Long enough for the rest of an arrow key to follow its escape. */
	ESCAPE_DELAY_MS = 50,
};

static const char sort_keys[RT_TOP_COLUMNS] = {
	[RT_TOP_SELF] = 's', [RT_TOP_TOTAL] = 't', [RT_TOP_CALLS] = 'c',
	[RT_TOP_P50] = '5',  [RT_TOP_P99] = '9',   [RT_TOP_NAME] = 'n',
};

struct rt_top_screen {
	SCREEN *terminal;
	const char *subject;
	enum rt_top_column column;
	char filter[MOST_FILTER_BYTES];
	bool is_typing, is_paused;
	/* The labels of the functions whose callers were asked for, the last one on show. */
	RT_VECTOR(char *) trail;

	/* As last drawn. The cursor follows `chosen`, a label, once the user has moved it. */
	rt_top_rows rows;
	size_t cursor, first_shown;
	char *chosen;

	/* A line is written here, and then shown. */
	FILE *line;
	char *line_text;
	size_t line_size;
};

void rt_top_screen_close(struct rt_top_screen *screen)
{
	if (screen->terminal) {
		endwin();
		delscreen(screen->terminal);
	}
	if (screen->line)
		fclose(screen->line);
	free(screen->line_text);
	RT_VECTOR_EACH (label, &screen->trail)
		free(*label);
	rt_vector_free(&screen->trail);
	rt_vector_free(&screen->rows);
	free(screen->chosen);
	free(screen);
}

struct rt_error *rt_top_screen_open(const char *subject, struct rt_top_order order,
				    struct rt_top_screen **out)
{
	RT_CLEANUP(rt_top_screen_close_at)
	struct rt_top_screen *screen = calloc(1, sizeof(*screen));
	if (screen)
		screen->line = open_memstream(&screen->line_text, &screen->line_size);
	if (!screen || !screen->line)
		return rt_error_no_memory();
	screen->subject = subject;
	screen->column = order.column;
	snprintf(screen->filter, sizeof(screen->filter), "%s", order.filter ?: "");
	setlocale(LC_CTYPE, "");
	screen->terminal = newterm(NULL, stdout, stdin);
	if (!screen->terminal)
		return rt_error_new("the terminal '%s' is not known; set TERM, or add --plain",
				    getenv("TERM") ?: "");
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	*out = RT_TAKE(screen);
	return NULL;
}

void rt_top_screen_resize(void)
{
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
}

bool rt_top_screen_is_paused(const struct rt_top_screen *screen)
{
	return screen->is_paused;
}

/* Cut to the width, as curses would wrap it. What the locale cannot show becomes '?'. */
static void show_line(struct rt_top_screen *screen, int y, attr_t attributes)
{
	fflush(screen->line);
	const char *text = screen->line_text, *end = text + screen->line_size;
	fseek(screen->line, 0, SEEK_SET);
	if (move(y, 0) == ERR)
		return;
	attrset(attributes);
	int room = COLS;
	for (mbstate_t state = {0}; text < end && room;) {
		wchar_t character;
		size_t size = mbrtowc(&character, text, end - text, &state);
		bool is_valid = size && size <= (size_t)(end - text);
		int width = is_valid ? wcwidth(character) : -1;
		if (width > room)
			break;
		addnwstr(width < 0 ? L"?" : &character, 1);
		room -= abs(width);
		text += is_valid ? size : 1;
		state = (mbstate_t){0};
	}
	if (room)
		hline(' ' | attributes, room);
	attrset(A_NORMAL);
}

static size_t find_label(const rt_top_rows *rows, const char *label)
{
	size_t at = 0;
	while (at < rows->count && strcmp(rows->items[at].label, label) != 0)
		at++;
	return at;
}

static const char *callee_on_show(const struct rt_top_screen *screen)
{
	return screen->trail.count ? screen->trail.items[screen->trail.count - 1] : NULL;
}

static struct rt_error *list_rows(struct rt_top_screen *screen, struct rt_top_table *table)
{
	const char *callee = callee_on_show(screen);
	rt_top_rows *rows = &screen->rows;
	RT_TRY(rt_top_functions(
		table, (struct rt_top_order){screen->column, callee ? NULL : screen->filter},
		rows));
	if (!callee)
		return NULL;
	size_t at = find_label(rows, callee);
	if (at < rows->count)
		return rt_top_callers(table, rows->items[at].function, screen->column, rows);
	rows->count = 0;
	return NULL;
}

static size_t page_rows(void)
{
	return MAX(LINES - FIRST_ROW_LINE - 1, 1);
}

static void place_cursor(struct rt_top_screen *screen)
{
	size_t count = screen->rows.count;
	size_t found = screen->chosen ? find_label(&screen->rows, screen->chosen) : count;
	screen->cursor = found < count ? found : MIN(screen->cursor, MAX(count, 1) - 1);
	size_t least = screen->cursor + 1 - MIN(screen->cursor + 1, page_rows());
	size_t most = MIN(screen->cursor, count - MIN(count, page_rows()));
	screen->first_shown = MIN(MAX(screen->first_shown, least), most);
}

static void write_remark(struct rt_top_screen *screen, const struct rt_top_table *table,
			 const char *notice)
{
	if (callee_on_show(screen)) {
		fprintf(screen->line, "callers of %s", callee_on_show(screen));
		return;
	}
	rt_top_write_muted(screen->line, table);
	if (notice && !ftell(screen->line))
		rt_write_text(screen->line, notice);
}

static void write_keys(struct rt_top_screen *screen)
{
	if (screen->is_typing || (*screen->filter && !screen->trail.count)) {
		fputs("filter: ", screen->line);
		rt_write_text(screen->line, screen->filter);
		fputs(screen->is_typing ? "_   Enter keep  Esc clear" : "   Esc clear  ",
		      screen->line);
	} else if (screen->trail.count) {
		fputs("Esc back  ", screen->line);
	}
	if (!screen->is_typing)
		fputs("q quit  / filter  Enter callers  s t c 5 9 n sort  p pause", screen->line);
}

struct rt_error *rt_top_screen_draw(struct rt_top_screen *screen, struct rt_top_table *table,
				    const char *notice)
{
	RT_TRY(list_rows(screen, table));
	place_cursor(screen);
	erase();
	fputs(screen->is_paused ? "PAUSED  " : "", screen->line);
	rt_top_write_status(screen->line, table, screen->subject);
	show_line(screen, STATUS_LINE, A_BOLD);
	write_remark(screen, table, notice);
	show_line(screen, REMARK_LINE, A_NORMAL);
	rt_top_write_heading(screen->line, screen->column,
			     screen->trail.count ? "caller" : "function");
	show_line(screen, HEADING_LINE, A_BOLD | A_UNDERLINE);
	for (size_t i = 0; i < page_rows() && screen->first_shown + i < screen->rows.count; i++) {
		size_t at = screen->first_shown + i;
		rt_top_write_row(screen->line, table, &screen->rows.items[at]);
		show_line(screen, FIRST_ROW_LINE + (int)i,
			  at == screen->cursor ? A_REVERSE : A_NORMAL);
	}
	write_keys(screen);
	show_line(screen, MAX(LINES - 1, FIRST_ROW_LINE + 1), A_NORMAL);
	refresh();
	return NULL;
}

/* Takes `label`, which may be NULL for the first row. */
static void choose(struct rt_top_screen *screen, char *label)
{
	free(screen->chosen);
	screen->chosen = label;
	screen->cursor = 0;
}

static void move_cursor(struct rt_top_screen *screen, ptrdiff_t by)
{
	if (!screen->rows.count)
		return;
	ptrdiff_t to =
		MIN(MAX((ptrdiff_t)screen->cursor + by, 0), (ptrdiff_t)screen->rows.count - 1);
	choose(screen, strdup(screen->rows.items[to].label));
	screen->cursor = to;
}

/* Short of memory, the key does nothing. */
static void show_callers(struct rt_top_screen *screen)
{
	char *label = screen->rows.count ? strdup(screen->rows.items[screen->cursor].label) : NULL;
	struct rt_error *err = label ? RT_VECTOR_PUSH(&screen->trail, label) : NULL;
	if (err)
		free(label);
	rt_error_free(err);
	choose(screen, NULL);
}

static void go_back(struct rt_top_screen *screen)
{
	if (screen->trail.count)
		choose(screen, screen->trail.items[--screen->trail.count]);
	else
		*screen->filter = '\0';
}

static bool is_enter(int key)
{
	return key == '\n' || key == '\r' || key == KEY_ENTER;
}

static void type(struct rt_top_screen *screen, int key)
{
	size_t length = strlen(screen->filter);
	if (key == KEY_BACKSPACE || key == '\b' || key == 0x7f) {
		length -= length > 0;
		while (length && (screen->filter[length] & 0xc0) == 0x80)
			length--;
	} else if (key == ESCAPE) {
		length = 0;
	} else if (key >= ' ' && key <= UINT8_MAX && length + 1 < sizeof(screen->filter)) {
		screen->filter[length++] = (char)key;
	}
	screen->filter[length] = '\0';
	screen->is_typing = key != ESCAPE && !is_enter(key);
	choose(screen, NULL);
}

static void obey(struct rt_top_screen *screen, int key)
{
	const ptrdiff_t page = (ptrdiff_t)page_rows(), all = (ptrdiff_t)screen->rows.count;
	const struct {
		int key;
		ptrdiff_t by;
	} moves[] = {{KEY_UP, -1},	 {'k', -1},	    {KEY_DOWN, 1},    {'j', 1},
		     {KEY_PPAGE, -page}, {KEY_NPAGE, page}, {KEY_HOME, -all}, {KEY_END, all}};
	for (size_t i = 0; i < RT_COUNT(moves); i++) {
		if (key == moves[i].key)
			move_cursor(screen, moves[i].by);
	}
	for (enum rt_top_column column = 0; column < RT_TOP_COLUMNS; column++) {
		if (key != sort_keys[column])
			continue;
		screen->column = column;
		choose(screen, NULL);
	}
	if (is_enter(key) || key == KEY_RIGHT)
		show_callers(screen);
	if (key == ESCAPE || key == KEY_LEFT)
		go_back(screen);
	while (key == '/' && screen->trail.count)
		go_back(screen);
	screen->is_typing = key == '/';
	screen->is_paused ^= key == 'p' || key == ' ';
}

enum rt_top_key rt_top_screen_take_key(struct rt_top_screen *screen)
{
	int key = getch();
	if (key == ERR)
		return RT_TOP_NO_KEY;
	if (key == 'q' && !screen->is_typing)
		return RT_TOP_QUIT;
	if (key != KEY_RESIZE)
		(screen->is_typing ? type : obey)(screen, key);
	return RT_TOP_KEY_TAKEN;
}
