//! A long burr that the fit has leant onto, told from form by minimum description length.
//!
//! A burr that fades into the edge has no step, so the fit takes its misfit for noise. Accounts of
//! the residuals then compete, and the least n log(variance) + price × parameters wins:
//!
//! - Form, such as a bow or lobes, is a polynomial over the whole shape.
//! - A burr leaves most of the shape as it is. It is a hinge (Breiman, 1993), which is the positive
//!   part of a polynomial or the square of that; or, at a higher price, of any profile.

mod accounts;
mod basis;
mod shed;

pub use shed::shed;
