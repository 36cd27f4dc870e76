import com.sun.jdi.*;
import com.sun.jdi.connect.*;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import com.sun.tools.example.debug.expr.ExpressionParser;
import java.io.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.*;
import java.util.stream.*;

/** Watches one JVM of a run for Afterpass, and reports to a file in the working folder. */
public class Probe implements Runnable {
    record Place(String packageName, String file, String name, int line, int firstLine, int lastLine) {}

    record Call(int id, Method method, int height) {}

    static final int MOST_ITEMS = 20;
    static final int LONGEST_TEXT = 4000;
    static final List<Place> places = new ArrayList<>();
    static final List<String> expressions = new ArrayList<>();
    static final AtomicInteger count = new AtomicInteger();
    static boolean isTrace;
    static int mostHits, mostDepth;
    static String condition;
    static OutputStream sightings;

    final VirtualMachine machine;
    final EventRequestManager requests;
    /** Innermost first. */
    final Map<ThreadReference, Deque<Call>> open = new HashMap<>();
    final Map<ThreadReference, List<EventRequest>> endings = new HashMap<>();
    /** Calls that an exception has passed through, unless they catch it. */
    final Set<Call> struck = new HashSet<>();
    final List<EventRequest> paused = new ArrayList<>();
    ThreadReference thread;

    Probe(VirtualMachine machine) {
        this.machine = machine;
        this.requests = machine.eventRequestManager();
    }

    public static void main(String[] arguments) throws Exception {
        isTrace = arguments[0].equals("trace");
        mostHits = Integer.parseInt(arguments[1]);
        mostDepth = Integer.parseInt(arguments[2]);
        for (String argument : List.of(arguments).subList(3, arguments.length)) {
            String[] order = argument.split(" ", 2), parts = order[1].split("/");
            switch (order[0]) {
                case "if" -> condition = order[1];
                case "show" -> expressions.add(order[1]);
                default -> places.add(new Place(parts[0], parts[1], parts[2],
                        Integer.parseInt(parts[3]), Integer.parseInt(parts[4]), Integer.parseInt(parts[5])));
            }
        }
        sightings = new FileOutputStream("sightings", true);
        ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
                .filter(it -> it.name().equals("com.sun.jdi.SocketListen")).findFirst().orElseThrow();
        Map<String, Connector.Argument> options = connector.defaultArguments();
        options.get("localAddress").setValue("127.0.0.1");
        options.get("port").setValue("0");
        String address = connector.startListening(options);
        Files.writeString(Path.of("port"), address.substring(address.lastIndexOf(':') + 1) + "\n");
        while (true) {
            new Thread(new Probe(connector.accept(options))).start();
        }
    }

    @Override
    public void run() {
        try {
            for (String file : places.stream().map(Place::file).collect(Collectors.toSet())) {
                ClassPrepareRequest request = requests.createClassPrepareRequest();
                request.addSourceNameFilter(file);
                enable(request);
            }
            report("attached", "");
            while (true) {
                EventSet events = machine.eventQueue().remove();
                // A method of one instruction begins and ends in the same set.
                List<Event> ordered = new ArrayList<>(events);
                ordered.sort(Comparator.comparing(it -> it instanceof MethodExitEvent));
                for (Event event : ordered) {
                    handle(event);
                }
                paused.stream().filter(it -> it.getProperty("deleted") == null).forEach(EventRequest::enable);
                paused.clear();
                events.resume();
            }
        } catch (VMDisconnectedException ended) {
            // Each JVM of a build ends at some time.
        } catch (Exception error) {
            fail("The JDK's debugger failed: " + error + ". Try another line or function.");
        }
    }

    void handle(Event event) throws Exception {
        if (event instanceof ClassPrepareEvent loaded) {
            bind(loaded.referenceType());
        } else if (event instanceof LocatableEvent located) {
            thread = located.thread();
            if (event instanceof MethodExitEvent exit) leave(exit);
            else if (event instanceof ExceptionEvent thrown) raise(thrown);
            else if (isTrace) enter((Integer) event.request().getProperty("place"), located.location().method());
            else hit();
        }
    }

    static <R extends EventRequest> R enable(R request) {
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        return request;
    }

    void bind(ReferenceType type) {
        String packageName = type.name().substring(0, Math.max(0, type.name().lastIndexOf('.')));
        for (int index = 0; index < places.size(); index++) {
            Place place = places.get(index);
            try {
                if (!place.packageName.equals(packageName) || !place.file.equals(type.sourceName())) continue;
                List<Location> locations = isTrace ? entries(type, place) : firstOfEachMethod(type, place.line);
                report(locations.isEmpty() ? "no-code" : "bound", "");
                for (Location location : locations) {
                    BreakpointRequest request = requests.createBreakpointRequest(location);
                    request.putProperty("place", index);
                    enable(request);
                }
            } catch (AbsentInformationException stripped) {
                report("no-code", "");
            }
        }
    }

    static List<Location> firstOfEachMethod(ReferenceType type, int line) throws AbsentInformationException {
        Set<Method> seen = new HashSet<>();
        return type.locationsOfLine(line).stream().filter(it -> seen.add(it.method())).toList();
    }

    static List<Location> entries(ReferenceType type, Place place) throws AbsentInformationException {
        List<Location> entries = new ArrayList<>();
        for (Method method : type.methods()) {
            // Kotlin adds the module's name to that of an internal function.
            String name = method.isConstructor() ? type.name().replaceAll(".*[.$]", "") : method.name().split("\\$")[0];
            if (!name.equals(place.name) || method.isSynthetic() || method.isAbstract() || method.isNative()
                    || method.name().contains("$lambda")) continue;
            List<Location> lines = method.allLineLocations();
            if (lines.stream().anyMatch(it -> place.firstLine <= it.lineNumber() && it.lineNumber() <= place.lastLine)) {
                entries.add(method.location());
            }
        }
        return entries;
    }

    void hit() throws Exception {
        if (condition != null) {
            try {
                if (!holds(condition)) {
                    report("passed", "");
                    return;
                }
            } catch (Exception error) {
                fail("The condition could not be evaluated: " + complaint(error) + ". Correct it.");
                return;
            }
        }
        if (count.incrementAndGet() > mostHits) return;
        List<String> stack = new ArrayList<>(), shown = new ArrayList<>();
        for (StackFrame frame : thread.frames(0, Math.min(mostDepth, thread.frameCount()))) {
            Location at = frame.location();
            String function = at.declaringType().name().replaceAll(".*\\.", "") + "." + at.method().name(), file = "";
            try {
                file = at.sourcePath();
            } catch (AbsentInformationException generated) {
                // A lambda's class has no source.
            }
            stack.add("{\"function\":%s,\"file\":%s,\"line\":%d}".formatted(json(function), json(file), Math.max(0, at.lineNumber())));
        }
        String variables = variables(false);
        for (String expression : expressions) {
            try {
                shown.add(variable(expression, show(evaluate(expression), 2), false));
            } catch (Exception error) {
                shown.add(variable(expression, complaint(error), true));
            }
        }
        report("hit", ",\"stack\":%s,\"variables\":%s,\"expressions\":%s".formatted(stack, variables, shown));
    }

    void enter(int place, Method method) throws Exception {
        Deque<Call> calls = open.computeIfAbsent(thread, it -> new ArrayDeque<>());
        int height = thread.frameCount();
        Call last = calls.peek();
        // A loop at the very start comes by the same instruction again.
        if (last != null && last.height == height && last.method.equals(method) && !struck.contains(last)) return;
        calls.removeIf(it -> it.height >= height);
        if (calls.size() >= mostDepth) {
            report("too-deep", "");
            return;
        }
        int id = count.incrementAndGet();
        if (id > mostHits) {
            report("too-many", "");
            delete(new ArrayList<>(requests.breakpointRequests()));
            return;
        }
        report("call", names(id) + ",\"function\":%d,\"depth\":%d,\"arguments\":%s".formatted(place, calls.size(), variables(true)));
        calls.push(new Call(id, method, height));
        // These slow a thread down a lot, so it has them only while it is in a traced call.
        List<EventRequest> own = endings.computeIfAbsent(thread, it -> new ArrayList<>());
        if (own.isEmpty()) {
            ExceptionRequest thrown = requests.createExceptionRequest(null, true, true);
            thrown.addThreadFilter(thread);
            own.add(enable(thrown));
        }
        if (own.stream().noneMatch(it -> method.declaringType().equals(it.getProperty("type")))) {
            MethodExitRequest exit = requests.createMethodExitRequest();
            exit.addThreadFilter(thread);
            exit.addClassFilter(method.declaringType());
            exit.putProperty("type", method.declaringType());
            own.add(enable(exit));
        }
    }

    void leave(MethodExitEvent exit) throws Exception {
        Deque<Call> calls = stillOpen();
        Call call = calls.peek();
        if (call != null && call.method.equals(exit.method()) && call.height == thread.frameCount()) {
            calls.pop();
            report("end", names(call.id) + ",\"result\":" + json(show(exit.returnValue(), 2)));
        }
        if (calls.isEmpty()) delete(endings.get(thread));
    }

    /** A call that catches it reports again when it returns. */
    void raise(ExceptionEvent event) throws Exception {
        Deque<Call> calls = stillOpen();
        if (calls.isEmpty()) {
            delete(endings.get(thread));
            return;
        }
        Method catcher = event.catchLocation() == null ? null : event.catchLocation().method();
        List<StackFrame> frames = thread.frames();
        int passed = (int) frames.stream().takeWhile(it -> !it.location().method().equals(catcher)).count();
        List<Call> left = calls.stream().filter(it -> it.height > frames.size() - passed).toList();
        for (Call call : left) {
            struck.add(call);
            report("end", names(call.id) + ",\"thrown\":" + json(show(event.exception(), 1)));
        }
    }

    Deque<Call> stillOpen() throws Exception {
        int height = thread.frameCount();
        open.get(thread).removeIf(it -> it.height > height);
        return open.get(thread);
    }

    void delete(List<? extends EventRequest> some) {
        some.forEach(it -> it.putProperty("deleted", true));
        requests.deleteEventRequests(some);
        some.clear();
    }

    String names(int id) {
        return ",\"thread\":\"%d/%d\",\"id\":%d".formatted(hashCode(), thread.uniqueID(), id);
    }

    String variables(boolean onlyArguments) throws Exception {
        // All are read first, since showing one may call a method, which voids the frame.
        StackFrame frame = thread.frame(0);
        Map<String, Value> values = new LinkedHashMap<>();
        if (!onlyArguments && frame.thisObject() != null) values.put("this", frame.thisObject());
        try {
            for (LocalVariable it : onlyArguments ? frame.location().method().arguments() : frame.visibleVariables()) {
                values.put(it.name(), frame.getValue(it));
            }
        } catch (AbsentInformationException withoutNames) {
            for (Value value : frame.getArgumentValues()) values.put("argument" + values.size(), value);
        }
        List<String> shown = new ArrayList<>();
        values.forEach((name, value) -> shown.add(variable(name, show(value, 2), false)));
        return shown.toString();
    }

    /** A method that we call must not stop at our own breakpoints, or both sides would wait. */
    void pauseRequests() {
        Stream.<List<? extends EventRequest>>of(requests.breakpointRequests(), requests.methodExitRequests(),
                        requests.exceptionRequests(), requests.classPrepareRequests())
                .flatMap(List::stream).filter(EventRequest::isEnabled).toList().forEach(it -> {
                    it.disable();
                    paused.add(it);
                });
    }

    boolean holds(String expression) throws Exception {
        if (evaluate(expression) instanceof BooleanValue truth) return truth.value();
        throw new IllegalArgumentException("`" + expression.strip() + "` is no boolean");
    }

    /** With jdb's evaluator, which lacks the logical operators and `null`. */
    Value evaluate(String text) throws Exception {
        String expression = text.strip(), outline = outline(expression);
        for (String operator : List.of("||", "&&")) {
            int at = outline.indexOf(operator);
            if (at < 0) continue;
            boolean left = holds(expression.substring(0, at));
            return machine.mirrorOf(left == operator.equals("||") ? left : holds(expression.substring(at + 2)));
        }
        Matcher nullTest = Pattern.compile("(.*)([=!])=\\s*null").matcher(expression);
        if (nullTest.matches()) return machine.mirrorOf((evaluate(nullTest.group(1)) == null) == nullTest.group(2).equals("="));
        if (expression.startsWith("!")) return machine.mirrorOf(!holds(expression.substring(1)));
        if (outline.matches("\\(_*\\)")) return evaluate(expression.substring(1, expression.length() - 1));
        if (outline.contains("(") || outline.contains("+")) pauseRequests();
        // The evaluator holds on to its frame, which each call of a method voids.
        StackFrame present = (StackFrame) java.lang.reflect.Proxy.newProxyInstance(Probe.class.getClassLoader(),
                new Class<?>[] {StackFrame.class}, (self, method, given) -> method.invoke(thread.frame(0), given));
        synchronized (ExpressionParser.class) {
            return ExpressionParser.evaluate(expression, machine, () -> present);
        }
    }

    /** Blanks out what stands in quotes and brackets. */
    static String outline(String expression) {
        char[] letters = Pattern.compile("\"(\\\\.|[^\"\\\\])*\"|'(\\\\.|[^'\\\\])'").matcher(expression)
                .replaceAll(it -> "_".repeat(it.group().length())).toCharArray();
        for (int at = 0, depth = 0; at < letters.length; at++) {
            char letter = letters[at];
            if (letter == ')') depth--;
            if (depth > 0) letters[at] = '_';
            if (letter == '(') depth++;
        }
        return new String(letters);
    }

    String show(Value value, int depth) {
        if (value instanceof VoidValue) return "";
        if (value instanceof CharValue) return "'" + value + "'";
        if (value instanceof StringReference text) return '"' + cut(text.value()).replace("\"", "\\\"").replace("\n", "\\n") + '"';
        if (!(value instanceof ObjectReference object)) return String.valueOf(value);
        ReferenceType type = object.referenceType();
        String name = type.name().replaceAll(".*[.$]", "");
        try {
            if (type.name().matches("java\\.lang\\.(Integer|Long|Short|Byte|Double|Float|Boolean|Character)")) {
                return show(object.getValue(type.fieldByName("value")), 0);
            }
            if (is(type, "java.lang.Enum")) return text(invoke(object, "name"));
            if (is(type, "java.lang.Throwable")) return name + ": " + text(invoke(object, "getMessage"));
            boolean isContainer = is(type, "java.util.Collection") || is(type, "java.util.Map");
            if (type.name().startsWith("java.") && !isContainer && !(object instanceof ArrayReference)) {
                return cut(text(invoke(object, "toString")));
            }
            if (depth == 0) return name + " {\u2026}";
            if (object instanceof ArrayReference array) return "[" + items(array, it -> show(it, depth - 1)) + "]";
            if (is(type, "java.util.Collection")) return show(invoke(object, "toArray"), depth);
            if (isContainer) {
                ArrayReference entries = (ArrayReference) invoke(invoke(object, "entrySet"), "toArray");
                return "{" + items(entries, it -> show(invoke(it, "getKey"), 0) + ": " + show(invoke(it, "getValue"), depth - 1)) + "}";
            }
            return type.allFields().stream().filter(it -> !it.isStatic() && !it.isSynthetic()).limit(MOST_ITEMS)
                    .map(it -> it.name() + ": " + show(object.getValue(it), depth - 1))
                    .collect(Collectors.joining(", ", name + " {", "}"));
        } catch (IllegalStateException | ObjectCollectedException unreadable) {
            return name + " {\u2026}";
        }
    }

    static String items(ArrayReference array, java.util.function.Function<Value, String> show) {
        int length = array.length();
        List<Value> some = length == 0 ? List.of() : array.getValues(0, Math.min(length, MOST_ITEMS));
        return some.stream().map(show).collect(Collectors.joining(", ")) + (length > MOST_ITEMS ? ", \u2026" : "");
    }

    static boolean is(ReferenceType type, String name) {
        return type instanceof ClassType own && (own.name().equals(name) || is(own.superclass(), name)
                || own.interfaces().stream().anyMatch(it -> it.name().equals(name)
                        || it.superinterfaces().stream().anyMatch(above -> above.name().equals(name))));
    }

    Value invoke(Value target, String name) {
        ObjectReference object = (ObjectReference) target;
        pauseRequests();
        try {
            Method method = object.referenceType().methodsByName(name).stream()
                    .filter(it -> it.argumentTypeNames().isEmpty()).findFirst().orElseThrow();
            return object.invokeMethod(thread, method, List.of(), ObjectReference.INVOKE_SINGLE_THREADED);
        } catch (VMDisconnectedException ended) {
            throw ended;
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }

    static String text(Value value) {
        return value instanceof StringReference text ? text.value() : "null";
    }

    static String cut(String text) {
        return text.substring(0, Math.min(text.length(), LONGEST_TEXT));
    }

    String complaint(Exception error) {
        if (error instanceof InvocationException thrown) return show(thrown.exception(), 1);
        return Objects.toString(error.getMessage(), error.toString()).lines().findFirst().orElse("");
    }

    static String variable(String name, String value, boolean failed) {
        return "{\"name\":%s,\"value\":%s,\"failed\":%b}".formatted(json(name), json(value), failed);
    }

    static String json(String text) {
        return text.chars().mapToObj(it -> it < ' ' || it == '"' || it == '\\' ? "\\u%04x".formatted(it) : String.valueOf((char) it))
                .collect(Collectors.joining("", "\"", "\""));
    }

    static void fail(String why) {
        report("failed", ",\"why\":" + json(why));
    }

    static synchronized void report(String event, String fields) {
        try {
            sightings.write(("{\"event\":\"" + event + "\"" + fields + "}\n").getBytes("UTF-8"));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }
}
