#include "io/picture/font.hpp"

#include <cwchar>
#include <locale>
#include <memory_resource>
#include <vector>

// stb does not survive a failed malloc, so it takes its memory from an arena, which throws.
#define STBTT_malloc(bytes, arena) (static_cast<std::pmr::memory_resource*>(arena)->allocate(bytes))
#define STBTT_free(memory, arena) static_cast<void>(0)
#define STBTT_STATIC
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb_truetype.h>

// The assembler copies the font file in, so that the program needs none at run time.
asm(".pushsection .rodata\n"
    ".balign 8\n"
    ".global sightline_embedded_font\n"
    ".hidden sightline_embedded_font\n"
    "sightline_embedded_font:\n"
    ".incbin \"" SIGHTLINE_FONT
    "\"\n"
    ".popsection\n");
extern "C" const unsigned char sightline_embedded_font[];

namespace sightline::io {
namespace {

constexpr double kCapitalHeight = 0.73;  // In ems.

const stbtt_fontinfo* face() {
  static const stbtt_fontinfo parsed = [] {
    stbtt_fontinfo info{};
    stbtt_InitFont(&info, sightline_embedded_font, 0);
    return info;
  }();
  return &parsed;
}

/// Takes one character off the front. A byte that is not UTF-8 gives the replacement character.
char32_t take_character(std::string_view& text) {
  const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char, std::mbstate_t>>(std::locale::classic());
  std::mbstate_t state{};
  char32_t character = U'\uFFFD';
  char32_t* written = nullptr;
  const char* next = text.data();
  utf8.in(state, text.data(), text.data() + text.size(), next, &character, &character + 1, written);
  text.remove_prefix(std::max<std::ptrdiff_t>(next - text.data(), 1));
  return character < U' ' ? U' ' : character;
}

struct Glyph {
  int index = 0;
  /// Where it starts and ends along the line, in pixels.
  double left = 0, right = 0;
  /// Where its character starts in the text.
  std::size_t byte = 0;
};

float scale_of(const Font& font) {
  return stbtt_ScaleForMappingEmToPixels(face(), static_cast<float>(font.size));
}

/// Stops once the text is wider than any picture.
std::vector<Glyph> lay_out(std::string_view text, double scale) {
  std::vector<Glyph> glyphs;
  double pen = 0;
  for (std::string_view rest = text; !rest.empty() && pen <= kMaxPictureSide;) {
    const std::size_t byte = text.size() - rest.size();
    const int index = stbtt_FindGlyphIndex(face(), static_cast<int>(take_character(rest)));
    if (!glyphs.empty())
      pen += scale * stbtt_GetGlyphKernAdvance(face(), glyphs.back().index, index);
    int advance = 0;
    stbtt_GetGlyphHMetrics(face(), index, &advance, nullptr);
    glyphs.push_back({index, pen, pen + scale * advance, byte});
    pen = glyphs.back().right;
  }
  return glyphs;
}

void draw_glyph(Canvas& canvas, int index, float scale, double x, int baseline, Colour colour) {
  const auto column = static_cast<int>(std::floor(x));
  const auto shift = static_cast<float>(x - column);
  int width = 0, height = 0, left = 0, top = 0;
  std::pmr::monotonic_buffer_resource arena(1 << 17);
  stbtt_fontinfo font = *face();
  font.userdata = &arena;
  const unsigned char* coverage = stbtt_GetGlyphBitmapSubpixel(&font, scale, scale, shift, 0, index,
                                                               &width, &height, &left, &top);
  for (int i = 0; coverage != nullptr && i < width * height; ++i) {
    canvas.blend(column + left + i % width, baseline + top + i / width,
                 colour.faded(coverage[i] / 255.0));
  }
}

}  // namespace

double Font::width(std::string_view text) const {
  return text.empty() ? 0 : lay_out(text, scale_of(*this)).back().right;
}

std::string Font::fitted(std::string_view text, double room) const {
  if (width(text) <= room) return std::string(text);
  room -= width("…");
  for (const Glyph& glyph : lay_out(text, scale_of(*this))) {
    if (glyph.right > room) return std::string(text.substr(0, glyph.byte)) + "…";
  }
  return "…";
}

void Font::draw(Canvas& canvas, Point anchor, std::string_view text, Colour colour,
                Align align) const {
  if (align != Align::kLeft) anchor.x -= width(text) * (align == Align::kCentre ? 0.5 : 1);
  const auto baseline = static_cast<int>(std::lround(anchor.y + size * kCapitalHeight / 2));
  const float scale = scale_of(*this);
  for (const Glyph& glyph : lay_out(text, scale)) {
    draw_glyph(canvas, glyph.index, scale, anchor.x + glyph.left, baseline, colour);
  }
}

}  // namespace sightline::io
