// The twinstep adapter kit for C++17. It speaks the engine protocol for a game with these methods:
//
//     void load(const std::string& program);
//     void reset(int seed);                // or a wider integer
//     twinstep::Observation observe();
//     void choose(const std::string& id);  // or a mask, or a Value: see serve_game
//     Saved save();                        // optional, with restore; Saved is any type
//     void restore(const Saved& saved);
//
// All text is UTF-8. On Windows, include this before <windows.h>; with MinGW, link -lws2_32.
#ifndef TWINSTEP_HPP
#define TWINSTEP_HPP

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iterator>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#ifdef _WIN32
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <fcntl.h>
#include <io.h>
#include <winsock2.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32")
#endif
#else
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include "twinstep_mark.hpp"

namespace twinstep {

// ---- Reading a Value ----

template <class T> const T& Value::get() const {
    if (const T* value = std::get_if<T>(&held)) return *value;
    throw std::invalid_argument("a value is not of the type that was asked for");
}

template <class T> T Value::as() const {
    if constexpr (std::is_same_v<T, Value>) {
        return *this;
    } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string> ||
                         std::is_same_v<T, Map>) {
        return get<T>();
    } else if constexpr (std::is_floating_point_v<T>) {
        if (const auto* whole = std::get_if<std::int64_t>(&held)) return static_cast<T>(*whole);
        if (const auto* whole = std::get_if<std::uint64_t>(&held)) return static_cast<T>(*whole);
        return static_cast<T>(get<double>());
    } else if constexpr (std::is_integral_v<T>) {
        const auto* whole = std::get_if<std::int64_t>(&held);
        if (whole && *whole < 0) {
            if (*whole >= static_cast<std::int64_t>(std::numeric_limits<T>::lowest()))
                return static_cast<T>(*whole);
        } else {
            const auto natural = whole ? static_cast<std::uint64_t>(*whole) : get<std::uint64_t>();
            if (natural <= static_cast<std::uint64_t>((std::numeric_limits<T>::max)()))
                return static_cast<T>(natural);
        }
        throw std::out_of_range("an integer does not fit the type that was asked for");
    } else {
        T elements;
        for (const Value& element : get<List>())
            elements.push_back(element.as<typename T::value_type>());
        return elements;
    }
}

inline const Value* Value::find(std::string_view key) const {
    for (const Member& member : get<Map>()) {
        if (member.key == key) return &member.value;
    }
    return nullptr;
}

inline const Value& Value::operator[](std::string_view key) const {
    if (const Value* member = find(key)) return *member;
    throw std::out_of_range("a map has no member " + std::string(key));
}

inline const Value& Value::operator[](std::size_t index) const { return get<List>().at(index); }

// ---- What an adapter fills in ----

struct Observation {
    Map vars;
    std::string at;
    std::vector<std::string> offered;
    std::vector<std::string> output;
    std::string ending;  // Empty until the game has ended
};

struct Engine {
    std::string name;
    std::string family;
    std::string version = {};
};

/// The names of 1 to 16 buttons, from bit 0 up.
struct Buttons : std::vector<std::string> {
    Buttons(std::initializer_list<std::string> names) : vector(names) {}
    explicit Buttons(vector names) : vector(std::move(names)) {}
};

/// A JSON Schema, as text.
struct Inputs {
    std::string schema;
};

namespace detail {

// ---- Text ----

inline bool is_utf8(std::string_view text) {
    for (std::size_t at = 0; at < text.size();) {
        const auto first = static_cast<unsigned char>(text[at++]);
        if (first < 0x80) continue;
        const unsigned more = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
        if (first < 0xc2 || first > 0xf4 || text.size() - at < more) return false;
        unsigned code = first & (0x3fU >> more);
        for (unsigned i = 0; i < more; ++i) {
            const auto next = static_cast<unsigned char>(text[at++]);
            if ((next & 0xc0) != 0x80) return false;
            code = code << 6 | (next & 0x3fU);
        }
        const bool overlong = (more == 2 && code < 0x800) || (more == 3 && code < 0x10000);
        if (overlong || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return false;
    }
    return true;
}

inline void require_utf8(std::string_view text) {
    if (!is_utf8(text))
        throw std::invalid_argument(
            "a string is not UTF-8; report bytes as a std::vector<std::uint8_t>");
}

/// For file names and exceptions' messages, which may be in a Windows code page.
inline std::string readable(std::string text) {
    if (!is_utf8(text))
        std::replace_if(
            text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }, '?');
    return text;
}

inline constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Appends the bytes as a JSON string in base64.
inline void append_base64(std::string& out, std::string_view bytes) {
    out += '"';
    const std::size_t start = out.size();
    out.resize(start + (bytes.size() + 2) / 3 * 4);
    char* next = &out[start];
    const auto encode = [&next](const char* three) {
        const auto* byte = reinterpret_cast<const unsigned char*>(three);
        const auto bits = static_cast<unsigned>(byte[0] << 16 | byte[1] << 8 | byte[2]);
        *next++ = base64_digits[bits >> 18];
        *next++ = base64_digits[bits >> 12 & 63];
        *next++ = base64_digits[bits >> 6 & 63];
        *next++ = base64_digits[bits & 63];
    };
    for (; bytes.size() >= 3; bytes.remove_prefix(3)) encode(bytes.data());
    if (!bytes.empty()) {
        std::array<char, 3> last{};
        bytes.copy(last.data(), bytes.size());
        encode(last.data());
        std::fill(next - (3 - bytes.size()), next, '=');
    }
    out += '"';
}

inline std::string from_base64(std::string_view text) {
    std::string bytes;
    unsigned bits = 0;
    unsigned count = 0;
    for (const char digit : text.substr(0, text.find('='))) {
        bits = bits << 6 | static_cast<unsigned>(base64_digits.find(digit));
        count += 6;
        if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
    }
    return bytes;
}

// ---- JSON ----

inline std::string json(std::string_view text) {
    require_utf8(text);
    std::string out = "\"";
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < 0x20) {
            out += c < 0x10 ? "\\u000" : "\\u001";
            out += "0123456789abcdef"[c & 15];
        } else {
            if (c == '"' || c == '\\') out += '\\';
            out += c;
        }
    }
    return out + '"';
}

inline std::string json(const std::vector<std::string>& texts) {
    std::string out = "[";
    for (const std::string& text : texts) out.append(out.size() > 1 ? "," : "").append(json(text));
    return out + ']';
}

class JsonReader {
public:
    static Value parse(std::string_view text) {
        JsonReader reader(text);
        Value value = reader.value();
        reader.skip_space();
        require(reader.rest.empty());
        return value;
    }

private:
    explicit JsonReader(std::string_view text) : rest(text) {}

    static void require(bool valid) {
        if (!valid) throw std::invalid_argument("invalid JSON");
    }

    std::string_view take(std::size_t count) {
        const std::string_view taken = rest.substr(0, count);
        rest.remove_prefix(taken.size());
        return taken;
    }

    void skip_space() {
        while (!rest.empty() && static_cast<unsigned char>(rest[0]) <= ' ') rest.remove_prefix(1);
    }

    bool accept(std::string_view token) {
        skip_space();
        return rest.substr(0, token.size()) == token && !take(token.size()).empty();
    }

    Value value() {
        if (accept("\"")) return string();
        if (accept("[")) {
            List list;
            while (!accept("]")) {
                require(list.empty() || accept(","));
                list.push_back(value());
            }
            return list;
        }
        if (accept("{")) {
            Map map;
            while (!accept("}")) {
                require((map.empty() || accept(",")) && accept("\""));
                std::string key = string();
                require(accept(":"));
                map.push_back({std::move(key), value()});
            }
            return map;
        }
        if (accept("null")) return nullptr;
        if (accept("true")) return true;
        if (accept("false")) return false;
        return number(take(rest.find_first_not_of("0123456789+-.eE")));
    }

    template <class T> static bool read(std::string_view text, T& integer, int base = 10) {
        const auto [end, error] =
            std::from_chars(text.data(), text.data() + text.size(), integer, base);
        return error == std::errc() && end == text.data() + text.size();
    }

    static Value number(std::string_view text) {
        if (std::int64_t whole = 0; read(text, whole)) return whole;
        if (std::uint64_t whole = 0; read(text, whole)) return whole;
        // strtod wants the locale's decimal point, so give it none: 1.25e3 becomes 125e1.
        const std::size_t e = text.find_first_of("eE");
        std::string digits(text.substr(0, e));
        std::int64_t exponent = 0;
        if (e != std::string_view::npos)
            require(read(text.substr(text.substr(e + 1, 1) == "+" ? e + 2 : e + 1), exponent));
        if (const std::size_t point = digits.find('.'); point != std::string::npos) {
            exponent -= static_cast<std::int64_t>(digits.erase(point, 1).size() - point);
        }
        digits += 'e' + std::to_string(exponent);
        char* end = nullptr;
        const double real = std::strtod(digits.c_str(), &end);
        require(*end == '\0');
        return real;
    }

    std::string string() {
        std::string text;
        for (;;) {
            text += take(rest.find_first_of("\"\\"));
            if (take(1) == "\"") return text;
            require(!rest.empty());
            const char escape = take(1)[0];
            if (escape == 'u') {
                append_utf8(text, code_point());
            } else {
                const std::size_t index = std::string_view("\"\\/bfnrt").find(escape);
                require(index != std::string_view::npos);
                text += "\"\\/\b\f\n\r\t"[index];
            }
        }
    }

    unsigned code_point() {
        unsigned high = 0;
        unsigned low = 0;
        require(read(take(4), high, 16));
        if (high < 0xd800 || high >= 0xdc00) return high;
        require(take(2) == "\\u" && read(take(4), low, 16));
        return 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff));
    }

    static void append_utf8(std::string& text, unsigned code) {
        int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        text += static_cast<char>(more == 0 ? code : 0xff80U >> more | code >> 6 * more);
        while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3f));
    }

    std::string_view rest;
};

// ---- MessagePack ----

/// Uses the shortest encodings, since the harness compares equal bytes fastest.
class Packer {
public:
    std::string bytes;

    void value(const Value& value) {
        std::visit([this](const auto& held) { this->write(held); }, value.variant());
    }

    void variables(const Map& vars) {
        descend();
        start_map(vars);
        for (const Member& variable : vars) {
            try {
                write(variable.key);
                value(variable.value);
            } catch (const std::invalid_argument& error) {
                throw std::invalid_argument("variable " + variable.key + ": " + error.what());
            }
        }
    }

private:
    void put(std::uint64_t tag, std::uint64_t number = 0, int width = 0) {
        bytes += static_cast<char>(tag);
        while (width-- > 0) bytes += static_cast<char>(number >> 8 * width);
    }

    /// The tags for a size of 8, 16 and 32 bits follow one another.
    void put_size(unsigned tag16, std::uint64_t size, bool has_tag8) {
        if (has_tag8 && size <= 0xff) return put(tag16 - 1, size, 1);
        size <= 0xffff ? put(tag16, size, 2) : put(tag16 + 1, size, 4);
    }

    void write(std::nullptr_t) { put(0xc0); }
    void write(bool truth) { put(truth ? 0xc3 : 0xc2); }

    void write(std::uint64_t number) {
        if (number < 0x80) return put(number);
        number <= UINT32_MAX ? put_size(0xcd, number, true) : put(0xcf, number, 8);
    }

    void write(std::int64_t number) {
        const auto bits = static_cast<std::uint64_t>(number);
        if (number >= 0) return write(bits);
        if (number >= -32) return put(bits);
        if (number >= INT8_MIN) return put(0xd0, bits, 1);
        if (number >= INT16_MIN) return put(0xd1, bits, 2);
        number >= INT32_MIN ? put(0xd2, bits, 4) : put(0xd3, bits, 8);
    }

    void write(double number) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &number, sizeof bits);
        put(0xcb, bits, 8);
    }

    void write(const std::string& text) {
        require_utf8(text);
        text.size() < 32 ? put(0xa0 | text.size()) : put_size(0xda, text.size(), true);
        bytes += text;
    }

    void write(const Extension& extension) {
        if (extension.type == refusal) throw std::invalid_argument(extension.bytes);
        constexpr std::array<std::size_t, 5> fixed{1, 2, 4, 8, 16};
        const std::size_t size = extension.bytes.size();
        const auto index =
            static_cast<std::size_t>(std::find(fixed.begin(), fixed.end(), size) - fixed.begin());
        index < fixed.size() ? put(0xd4 + index) : put_size(0xc8, size, true);
        bytes += static_cast<char>(extension.type);
        bytes += extension.bytes;
    }

    void write(const List& list) {
        descend();
        list.size() < 16 ? put(0x90 | list.size()) : put_size(0xdc, list.size(), false);
        for (const Value& element : list) value(element);
        --depth;
    }

    void write(const Map& map) {
        descend();
        start_map(map);
        for (const Member& member : map) {
            write(member.key);
            value(member.value);
        }
        --depth;
    }

    void start_map(const Map& map) {
        // A repeated key would hide one of its values from the comparison.
        keys.clear();
        for (const Member& member : map) keys.emplace_back(member.key);
        std::sort(keys.begin(), keys.end());
        if (const auto twice = std::adjacent_find(keys.begin(), keys.end()); twice != keys.end()) {
            throw std::invalid_argument("a map has the key " + std::string(*twice) + " twice");
        }
        map.size() < 16 ? put(0x80 | map.size()) : put_size(0xde, map.size(), false);
    }

    void descend() {
        if (++depth > 200) throw std::invalid_argument("a value is nested more than 200 deep");
    }

    std::vector<std::string_view> keys;
    int depth = 0;
};

// ---- Marks ----

class Marks {
public:
    static void add(std::string_view label, const Value& value, std::string_view file, int line) {
        const std::lock_guard<std::mutex> lock(mutex);
        if (count == 10000) return;
        Packer packer;
        try {
            packer.value(value);
        } catch (const std::invalid_argument& error) {  // A mark must never change the game.
            packer = Packer();
            packer.value(readable(error.what()));
        }
        const std::string name = readable(std::string(file));
        std::string mark = "{\"label\":" + json(label) + ",\"value\":";
        append_base64(mark, packer.bytes);
        mark += ",\"frames\":[" + json(name + ':' + std::to_string(line)) + "]}";
        made.append(count++ > 0 ? "," : "").append(mark);
    }

    /// The marks made since the last call, as a JSON list.
    static std::string take() {
        const std::lock_guard<std::mutex> lock(mutex);
        count = 0;
        return '[' + std::exchange(made, {}) + ']';
    }

private:
    static inline std::mutex mutex;
    static inline std::string made;
    static inline int count = 0;
};

// ---- The connection ----

inline const char* environment(const char* name) {
#ifdef _MSC_VER
#pragma warning(suppress : 4996)
#endif
    return std::getenv(name);
}

#ifdef _WIN32
using Socket = SOCKET;
using Size = int;
inline void close_socket(Socket socket) { closesocket(socket); }
inline Socket open_socket() {
    WSADATA data;
    return WSAStartup(MAKEWORD(2, 2), &data) == 0 ? socket(AF_INET, SOCK_STREAM, 0)
                                                  : INVALID_SOCKET;
}
inline auto read_input(char* buffer, Size size) {
    return _read(0, buffer, static_cast<unsigned>(size));
}
inline std::FILE* take_standard_streams() {
    const int replies = _dup(1);
    _dup2(2, 1);
    _setmode(0, _O_BINARY);
    _setmode(replies, _O_BINARY);
    return _fdopen(replies, "wb");
}
#else
using Socket = int;
using Size = std::size_t;
inline void close_socket(Socket socket) { close(socket); }
inline Socket open_socket() { return socket(AF_INET, SOCK_STREAM, 0); }
inline auto read_input(char* buffer, Size size) { return read(0, buffer, size); }
inline std::FILE* take_standard_streams() {
    const int replies = fcntl(1, F_DUPFD_CLOEXEC, 3);
    dup2(2, 1);
    return fdopen(replies, "wb");
}
#endif

#ifdef MSG_NOSIGNAL
inline constexpr int send_flags = MSG_NOSIGNAL;
#else
inline constexpr int send_flags = 0;
#endif

/// The first standard output. From the first call on, whatever else is printed goes to standard
/// error.
inline std::FILE* reply_stream() {
    static std::FILE* const stream = take_standard_streams();
    return stream;
}

// Before main, since a global's constructor may print.
inline const bool prints_diverted =
    environment("TWINSTEP_ENGINE") && !environment("TWINSTEP_PORT") && reply_stream();

class Connection {
public:
    Connection() {
        const char* port = environment("TWINSTEP_PORT");
        if (!port) {
            if (!reply_stream()) throw std::runtime_error("standard output is closed");
            return;
        }
        std::uint16_t number = 0;
        std::from_chars(port, port + std::strlen(port), number);
        sockaddr_in address{};
        address.sin_family = AF_INET;
        address.sin_port = htons(number);
        address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
        tcp = open_socket();
        if (connect(*tcp, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
            close_socket(*tcp);
            throw std::runtime_error(std::string("cannot connect to TWINSTEP_PORT ") + port);
        }
        const int yes = 1;
        setsockopt(*tcp, IPPROTO_TCP, TCP_NODELAY, reinterpret_cast<const char*>(&yes), sizeof yes);
    }
    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;
    ~Connection() {
        if (tcp) close_socket(*tcp);
    }

    /// False once the input has ended.
    bool read_line(std::string& line) {
        for (line.clear();;) {
            const std::size_t end = unread.find('\n');
            line += unread.substr(0, end);
            if (end != std::string_view::npos) {
                unread.remove_prefix(end + 1);
                return true;
            }
            errno = 0;
            const auto count =
                tcp ? recv(*tcp, buffer.data(), chunk, 0) : read_input(buffer.data(), chunk);
            if (count <= 0 && errno != EINTR) return false;
            unread = {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
        }
    }

    bool write(std::string_view text) {
        if (!tcp)
            return std::fwrite(text.data(), 1, text.size(), reply_stream()) == text.size() &&
                   std::fflush(reply_stream()) == 0;
        while (!text.empty()) {
            errno = 0;
            const auto count = send(*tcp, text.data(), static_cast<Size>(text.size()), send_flags);
            if (count <= 0 && errno != EINTR) return false;
            if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
        }
        return true;
    }

private:
    static constexpr Size chunk = 65536;
    std::optional<Socket> tcp;
    std::vector<char> buffer = std::vector<char>(chunk);
    std::string_view unread;
};

// ---- The execute op ----

template <class T> using Save = decltype(std::declval<T&>().save());
template <class T> using Restore = decltype(&T::restore);

/// The type of the parameter of a game's reset, where that is one integer.
template <class R, class C, class P>
std::enable_if_t<std::is_integral_v<std::decay_t<P>>, std::decay_t<P>> parameter(R (C::*)(P));
template <class T> using Seed = decltype(parameter(&T::reset));

/// Gives a seed that came as text as a T, or throws.
template <class T> T wide_seed(const std::string& digits) {
    try {
        return JsonReader::parse(digits).as<T>();
    } catch (const std::out_of_range&) {
        throw std::out_of_range("the seed " + digits + " does not fit the parameter of reset; " +
                                "make it a std::" + (digits[0] == '-' ? "" : "u") + "int64_t");
    }
}

/// Saves are kept as the game returned them. Only text and bytes can leave the process.
template <class Game, bool = has<Save, Game>> class Slots {
public:
    void carry_out(Game& game, const std::string& verb, const Value& instruction,
                   std::string& out) {
        const auto slot = instruction[1].as<std::int64_t>();
        if (verb == "save") {
            saves.erase(slot);
            saves.emplace(slot, game.save());
        } else if (verb == "restore") {
            game.restore(saves.at(slot));
        } else if constexpr (!portable) {
            if (verb == "import") throw std::invalid_argument("only text or bytes can be imported");
            out += "{\"save\":null}";
        } else if (verb == "import") {
            const std::string bytes = from_base64(instruction[2].get<std::string>());
            const auto* first = reinterpret_cast<const typename Saved::value_type*>(bytes.data());
            saves[slot].assign(first, first + bytes.size());
        } else {
            const Saved& saved = saves.at(slot);
            out += "{\"save\":";
            append_base64(out, {reinterpret_cast<const char*>(saved.data()), saved.size()});
            out += '}';
        }
    }

private:
    using Saved = std::decay_t<Save<Game>>;
    static constexpr bool portable =
        std::is_same_v<Saved, std::string> || std::is_same_v<Saved, std::vector<std::uint8_t>> ||
        std::is_same_v<Saved, std::vector<char>> || std::is_same_v<Saved, std::vector<std::byte>>;
    std::map<std::int64_t, Saved> saves;
};

template <class Game> class Slots<Game, false> {
public:
    void carry_out(Game&, const std::string&, const Value&, std::string&) {
        throw std::invalid_argument("the game has no save method");
    }
};

/// Choice is what the game's choose takes: std::string, unsigned or Value.
template <class Game, class Choice> class Executor {
public:
    explicit Executor(Game& served) : game(served) {}

    void execute(const Value& request, std::string& out) {
        const Value* marks = request.find("marks");
        add_mark = marks && marks->get<bool>() ? Marks::add : nullptr;
        out += ",\"answers\":[";
        for (const Value& instruction : request["instructions"].get<List>()) {
            const auto& verb = instruction[0].get<std::string>();
            const bool answers = verb == "observe" || verb == "export";
            if (answers && out.back() != '[') out += ',';
            if (verb == "resume") {
                stopped = false;
                Marks::take();
            } else if (!stopped) {
                carry_out(verb, instruction, out);
            } else if (answers) {
                out += "null";
            }
        }
        out += ']';
    }

private:
    static constexpr bool lists_choices = std::is_same_v<Choice, std::string>;

    void carry_out(const std::string& verb, const Value& instruction, std::string& out) {
        if (verb == "observe") {
            observe(out);
        } else if (verb == "take") {
            take(instruction[1].get<std::string>());
        } else if (verb == "pick") {
            pick(instruction[1].as<std::size_t>());
        } else if (verb == "reset") {
            reset(instruction[1]);
        } else if (verb == "save" || verb == "restore" || verb == "export" || verb == "import") {
            if (verb == "restore") last.reset();
            saved.carry_out(game, verb, instruction, out);
        } else {
            throw std::invalid_argument("unknown instruction " + verb);
        }
    }

    void reset(const Value& seed) {
        last.reset();
        const auto* digits = std::get_if<std::string>(&seed.variant());
        if constexpr (has<Seed, Game>) {
            game.reset(digits ? wide_seed<Seed<Game>>(*digits)
                              : static_cast<Seed<Game>>(seed.as<int>()));
        } else {
            game.reset(digits ? wide_seed<int>(*digits) : seed.as<int>());
        }
    }

    void observe(std::string& out) {
        Observation seen = game.observe();
        if (!lists_choices || !seen.ending.empty()) seen.offered.clear();
        Packer packer;
        packer.variables(seen.vars);
        out += "{\"vars\":";
        append_base64(out, packer.bytes);
        if (!seen.at.empty()) out += ",\"at\":" + json(seen.at);
        if (!seen.offered.empty()) out += ",\"offered\":" + json(seen.offered);
        if (!seen.output.empty()) out += ",\"output\":" + json(seen.output);
        if (!seen.ending.empty()) out += ",\"ending\":" + json(seen.ending);
        if (add_mark) out += ",\"marks\":" + Marks::take();
        out += '}';
        last = std::move(seen);
    }

    void pick(std::size_t number) {
        if (!last) throw std::invalid_argument("pick must follow observe");
        stopped = last->offered.empty();
        if (!stopped) take(std::string(last->offered[number % last->offered.size()]));
    }

    void take(const std::string& choice) {
        if (last) {
            const auto& offered = last->offered;
            stopped = lists_choices
                          ? std::find(offered.begin(), offered.end(), choice) == offered.end()
                          : !last->ending.empty();
            if (stopped) return;
        }
        last.reset();
        if constexpr (lists_choices) {
            game.choose(choice);
        } else if constexpr (std::is_same_v<Choice, Value>) {
            game.choose(JsonReader::parse(choice));
        } else {
            game.choose(JsonReader::parse(choice).as<Choice>());
        }
    }

    Game& game;
    Slots<Game> saved;  // Qt makes a macro of the word slots.
    std::optional<Observation> last;
    bool stopped = false;
};

// ---- Serving ----

/// Logs the exception that is being handled, and returns its message.
inline std::string log_exception() {
    std::string message = "an exception that is no std::exception";
    try {
        throw;
    } catch (const std::exception& error) {
        message = error.what();
    } catch (...) {
    }
    std::fprintf(stderr, "%s\n", message.c_str());
    return readable(message);
}

inline std::string error_member(std::string_view code, std::string_view message) {
    return R"(,"error":{"code":)" + json(code) + ",\"message\":" + json(message) + '}';
}

/// `members` is the JSON that the kind of input adds to the reply to hello.
template <class Choice, class Game> void serve(Game& game, const Engine& engine,
                                               std::vector<std::string> features,
                                               const std::string& members) {
    static_assert(has<Save, Game> || !has<Restore, Game>,
                  "the game has restore but no save(); give it both, or neither");
    if (has<Save, Game>) features.emplace_back("save_restore");
    features.emplace_back("wide_seeds");
    std::string hello = R"(,"protocol":1,"ops":["load","execute"],"name":)" + json(engine.name);
    hello += ",\"family\":" + json(engine.family) + ",\"features\":" + json(features) + members;
    if (!engine.version.empty()) hello += ",\"version\":" + json(engine.version);

    Executor<Game, Choice> executor(game);
    Connection connection;
    std::string line;
    std::string reply;
    while (connection.read_line(line)) {
        std::string start = "{\"id\":null";
        std::string op;
        try {
            const Value request = JsonReader::parse(line);
            reply = start = "{\"id\":" + std::to_string(request["id"].as<std::int64_t>());
            op = request["op"].get<std::string>();
            if (op == "execute") {
                executor.execute(request, reply);
            } else if (op == "load") {
                game.load(request["program"].get<std::string>());
            } else {
                reply += op == "hello" ? hello : error_member("unknown_op", "no op " + op);
            }
        } catch (...) {
            reply = start +
                    error_member(op == "load" ? "load_failed" : "engine_error", log_exception());
        }
        add_mark = nullptr;
        std::fflush(stdout);  // So that a finding shows what the game printed.
        if (!connection.write(reply += "}\n")) return;
    }
}

}  // namespace detail

/// Serves a game that lists its choices, until the input ends. Its choose takes a std::string.
template <class Game> void serve_game(Game&& game, const Engine& engine) {
    detail::serve<std::string>(game, engine, {}, "");
}

/// Serves a game whose choose takes each frame's buttons, as an unsigned mask.
template <class Game> void serve_game(Game&& game, const Engine& engine, const Buttons& buttons) {
    detail::serve<unsigned>(game, engine, {"masks"}, ",\"buttons\":" + detail::json(buttons));
}

/// Serves a game whose choose takes a Value that fits the schema.
template <class Game> void serve_game(Game&& game, const Engine& engine, Inputs inputs) {
    detail::JsonReader::parse(inputs.schema);
    std::replace(inputs.schema.begin(), inputs.schema.end(), '\n', ' ');
    detail::serve<Value>(game, engine, {"inputs"}, ",\"inputs\":" + inputs.schema);
}

// ---- Functions ----

/// A function or lambda whose parameters are of types that Value::as can give.
class Function {
public:
    template <class Callable> Function(Callable callable)
        : call(adapt(std::function(std::move(callable)))) {}

    /// The variables that follow a call. Arguments that do not fit are the adapter's error, and
    /// throw.
    Map operator()(const List& arguments) const { return call(arguments); }

private:
    template <class Result, class... Parameters>
    static std::function<Map(const List&)> adapt(std::function<Result(Parameters...)> function) {
        return [function = std::move(function)](const List& arguments) -> Map {
            if (arguments.size() != sizeof...(Parameters))
                throw std::invalid_argument("wrong number of arguments");
            [[maybe_unused]] auto next = arguments.begin();
            // Braces evaluate from left to right.
            std::tuple<std::decay_t<Parameters>...> values{
                (next++)->as<std::decay_t<Parameters>>()...};
            try {
                if constexpr (std::is_void_v<Result>) {
                    std::apply(function, std::move(values));
                    return {{"result", nullptr}};
                } else {
                    return {{"result", std::apply(function, std::move(values))}};
                }
            } catch (const std::exception& error) {
                mark("twinstep.thrown", std::string(error.what()));
                return {{"threw", true}};
            } catch (...) {
                return {{"threw", true}};
            }
        };
    }

    std::function<Map(const List&)> call;
};

/// Serves plain functions, as the family functions/1.
inline void serve_functions(const std::map<std::string, Function>& functions,
                            const std::string& name, const std::string& version = {}) {
    struct Calls {
        const std::map<std::string, Function>& by_name;
        Observation seen;
        void load(const std::string&) {}
        void reset(int) { seen = {}; }
        Observation observe() const { return seen; }
        void choose(const Value& call) {
            const auto found = by_name.find(call[0].get<std::string>());
            if (found == by_name.end())
                throw std::invalid_argument("no function " + call[0].get<std::string>());
            seen.vars = found->second(call[1].get<List>());
        }
    } calls{functions, {}};
    std::vector<std::string> names;
    names.reserve(functions.size());
    for (const auto& function : functions) names.push_back(function.first);
    detail::serve<Value>(calls, {name, "functions/1", version}, {"inputs"},
                         R"(,"inputs":{},"functions":)" + detail::json(names));
}

}  // namespace twinstep

#endif
