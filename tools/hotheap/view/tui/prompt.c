#include "view/tui/prompt.h"

#include "view/tui/screen.h"

bool prompt_key(struct prompt *prompt, int key) {
    GString *text = prompt->text;
    if (key == (prompt->open ? ESCAPE : '/')) {
        g_string_truncate(text, 0);
        prompt->open = !prompt->open;
    } else if (!prompt->open || key <= SCREEN_TIMEOUT) {
        return false;
    } else if (key == '\n') {
        prompt->open = false;
    } else if (key == '\b' && text->len > 0) {
        g_string_truncate(text, g_utf8_prev_char(text->str + text->len) - text->str);
    } else if (g_unichar_isprint(key)) {
        g_string_append_unichar(text, key);
    }
    return true;
}

void prompt_draw(const struct prompt *prompt, const char *hints) {
    g_autofree char *typed = g_strdup_printf("/%s_", prompt->text->str);
    screen_line(LINES - 1, STYLE_BOLD, !prompt->open, prompt->open ? typed : hints);
}

bool prompt_matches(const struct prompt *prompt, const char *text) {
    return strcasestr(text, prompt->text->str);
}
