/* Drops a file on an X window, as a file manager does. Usage: drop_file WINDOW_ID URL */
#include <X11/Xlib.h>
#include <stdlib.h>
#include <string.h>

static Display *display;

static Atom atom(const char *name) { return XInternAtom(display, name, False); }

static void tell(Window target, const char *what, Window source, long second, long third) {
    XEvent event = {.xclient = {.type = ClientMessage, .window = target, .message_type = atom(what),
                                .format = 32, .data.l = {(long)source, second, third}}};
    XSendEvent(display, target, False, NoEventMask, &event);
}

int main(int argc, char **argv) {
    if (argc != 3 || !(display = XOpenDisplay(NULL))) return 1;
    Window target = strtoul(argv[1], NULL, 0);
    Window source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
    tell(target, "XdndEnter", source, 5L << 24, (long)atom("text/uri-list"));
    tell(target, "XdndDrop", source, 0, CurrentTime);
    for (XEvent event;;) {
        XNextEvent(display, &event);
        if (event.type == ClientMessage && event.xclient.message_type == atom("XdndFinished")) return 0;
        if (event.type != SelectionRequest) continue;
        XSelectionRequestEvent asked = event.xselectionrequest;
        XEvent answer = {.xselection = {.type = SelectionNotify, .requestor = asked.requestor,
                                        .selection = asked.selection, .target = asked.target,
                                        .property = asked.property, .time = asked.time}};
        XChangeProperty(display, asked.requestor, asked.property, asked.target, 8, PropModeReplace,
                        (unsigned char *)argv[2], (int)strlen(argv[2]));
        XSendEvent(display, asked.requestor, False, NoEventMask, &answer);
    }
}
