//! PNG, JPEG, BMP and Netpbm files, at their full depth. A damaged file or a stack is refused.

use std::fmt::Display;
use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, pnm::PnmDecoder};
use image::metadata::Orientation;
use image::{ImageDecoder, ImageFormat};
use memchr::memmem;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::error::{Error, Result, require_at_most};
use crate::runtime::simd::*;

/// The most pixels in one image.
pub const MAX_PIXELS: usize = 1 << 29;

/// Files within a JPEG file that are looked at. Cameras embed two or three.
const MAX_EMBEDDED: usize = 16;

/// Rows of pixels: grey, grey and alpha, RGB or RGBA.
pub enum Samples {
    U8(Vec<u8>),
    U16(Vec<u16>),
}

/// An image as its file stores it.
pub struct Decoded {
    pub samples: Samples,
    /// Rows, columns and channels.
    pub shape: [usize; 3],
    /// How to turn it, by Exif's numbers: 1 leaves it as it is.
    pub orientation: u8,
}

/// Decodes a file by its content, whatever its name.
pub fn decode_image(file: &[u8]) -> Result<Decoded> {
    match image::guess_format(file) {
        Ok(ImageFormat::Png) => decode_png(file),
        Ok(ImageFormat::Jpeg) => decode_jpeg(file),
        Ok(ImageFormat::Bmp) => decode_bmp(file),
        Ok(ImageFormat::Pnm) => decode_netpbm(file),
        _ => Err(Error::invalid("it", "is not a PNG, TIFF, BMP, JPEG or PGM image")),
    }
}

/// The grey of each pixel of `N` channels that start with red, green and blue, by ITU-R BT.601.
pub fn luma<T: Sample, const N: usize>(samples: &[T]) -> Vec<T> {
    vectorized!(simd => weigh::<_, T, N>(simd, samples))
}

/// One channel of a pixel.
pub trait Sample: Copy + Default + Into<u32> + TryFrom<u32> {}
impl Sample for u8 {}
impl Sample for u16 {}

#[simd]
fn weigh<S: Simd, T: Sample, const N: usize>(_: S, samples: &[T]) -> Vec<T> {
    let mut greys = vec![T::default(); samples.len() / N];
    for (grey, pixel) in greys.iter_mut().zip(samples.as_chunks::<N>().0) {
        let sum = 19595 * pixel[0].into() + 38470 * pixel[1].into() + 7471 * pixel[2].into();
        *grey = T::try_from((sum + (1 << 15)) >> 16).unwrap_or_default();
    }
    greys
}

fn decode_png(file: &[u8]) -> Result<Decoded> {
    let limits = png::Limits { bytes: 8 * MAX_PIXELS };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let size = checked_size(decoder.read_header_info().map_err(damaged)?.size())?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let info = reader.info();
    let is_animated = info
        .animation_control
        .is_some_and(|animation| animation.num_frames > 1 || info.frame_control.is_none());
    if is_animated {
        return Err(several_images());
    }
    // Cameras store grey under a palette. Expanding that to colour would triple the work.
    let is_plain = info.bit_depth as u8 >= 8 && info.trns.is_none();
    if !is_plain {
        let mut decoder = png::Decoder::new_with_limits(Cursor::new(file), limits);
        decoder.set_transformations(png::Transformations::EXPAND);
        reader = decoder.read_info().map_err(damaged)?;
    }
    let mut bytes = vec![0; reader.output_buffer_size().unwrap_or_default()];
    let frame = reader.next_frame(&mut bytes).map_err(damaged)?;
    // The pixels have passed their checksums. Of what follows, only an orientation matters.
    drop(reader.finish());
    if frame.color_type == png::ColorType::Indexed {
        look_up(&mut bytes, reader.info().palette.as_deref().unwrap_or_default())?;
    }
    Ok(Decoded {
        samples: match frame.bit_depth {
            png::BitDepth::Sixteen => pairs(&bytes, u16::from_be_bytes),
            _ => Samples::U8(bytes),
        },
        shape: [size[0], size[1], frame.color_type.samples()],
        orientation: orientation(reader.info().exif_metadata.as_deref()),
    })
}

fn decode_jpeg(file: &[u8]) -> Result<Decoded> {
    let lenient = DecoderOptions::default().set_strict_mode(false);
    let options = lenient.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(file), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let [rows, columns] = checked_size((width as u32, height as u32))?;
    // MPO files and videos hold further JPEG files. A smaller one is a thumbnail or a gain map.
    for start in memmem::find_iter(file, b"\xff\xd8\xff").skip(1).take(MAX_EMBEDDED) {
        let mut other = JpegDecoder::new_with_options(ZCursor::new(&file[start..]), options);
        if other.decode_headers().is_ok() && other.dimensions() == decoder.dimensions() {
            return Err(several_images());
        }
    }
    let wanted = match decoder.input_colorspace() {
        Some(ColorSpace::Luma | ColorSpace::YCbCr) => ColorSpace::Luma,
        _ => ColorSpace::RGB,
    };
    // Padding between headers is harmless, but missing pixels must not be made up.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(wanted));
    Ok(Decoded {
        samples: Samples::U8(decoder.decode().map_err(damaged)?),
        shape: [rows, columns, wanted.num_components()],
        orientation: orientation(decoder.exif().map(Vec::as_slice)),
    })
}

fn decode_bmp(file: &[u8]) -> Result<Decoded> {
    const BITS_PER_PIXEL: usize = 28;
    let mut decoder = BmpDecoder::new(Cursor::new(file)).map_err(damaged)?;
    // The decoder gives indices only for files of 8 bits that are not compressed.
    let has_plain_indices =
        file.get(BITS_PER_PIXEL..BITS_PER_PIXEL + 6) == Some(&[8, 0, 0, 0, 0, 0]);
    let palette = decoder.get_palette().filter(|_| has_plain_indices).map(<[_]>::concat);
    decoder.set_indexed_color(palette.is_some());
    let mut decoded = read_whole(decoder)?;
    if let (Some(palette), Samples::U8(indices)) = (palette, &mut decoded.samples) {
        look_up(indices, &palette)?;
    }
    Ok(decoded)
}

fn decode_netpbm(file: &[u8]) -> Result<Decoded> {
    let mut rest = file;
    let decoded = read_whole(PnmDecoder::new(&mut rest).map_err(damaged)?)?;
    if rest.trim_ascii_start().starts_with(b"P") { Err(several_images()) } else { Ok(decoded) }
}

fn read_whole(decoder: impl ImageDecoder) -> Result<Decoded> {
    let [rows, columns] = checked_size(decoder.dimensions())?;
    let kind = decoder.color_type();
    let mut bytes = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut bytes).map_err(damaged)?;
    let is_deep = kind.bytes_per_pixel() > kind.channel_count();
    Ok(Decoded {
        samples: if is_deep { pairs(&bytes, u16::from_ne_bytes) } else { Samples::U8(bytes) },
        shape: [rows, columns, kind.channel_count().into()],
        orientation: 1,
    })
}

fn pairs(bytes: &[u8], join: impl Fn([u8; 2]) -> u16) -> Samples {
    Samples::U16(bytes.as_chunks().0.iter().map(|&pair| join(pair)).collect())
}

/// Replaces indices by the greys of a palette of RGB triples.
fn look_up(indices: &mut [u8], palette: &[u8]) -> Result<()> {
    let greys = luma::<u8, 3>(palette);
    if greys.len() < 256 && indices.iter().max().is_some_and(|&top| greys.len() <= top.into()) {
        return Err(damaged("a pixel lies outside its palette"));
    }
    if !greys.iter().enumerate().all(|(index, &grey)| index == usize::from(grey)) {
        let table: [u8; 256] = std::array::from_fn(|index| *greys.get(index).unwrap_or(&0));
        indices.iter_mut().for_each(|index| *index = table[usize::from(*index)]);
    }
    Ok(())
}

fn orientation(exif: Option<&[u8]>) -> u8 {
    exif.and_then(Orientation::from_exif_chunk).map_or(1, Orientation::to_exif)
}

fn checked_size((width, height): (u32, u32)) -> Result<[usize; 2]> {
    let size = [height as usize, width as usize];
    require_at_most("the number of pixels", size[0].saturating_mul(size[1]), MAX_PIXELS)?;
    Ok(size)
}

fn damaged(cause: impl Display) -> Error {
    Error::invalid("it", format!("is damaged or truncated: {}", cause.to_string().trim()))
}

fn several_images() -> Error {
    Error::invalid("it", "has several pages: save each as a file")
}
