//! Screen recordings with known contents, drawn by ffmpeg in real fonts.

use std::ops::Range;

use crate::support::Sandbox;

pub const FPS: u64 = 10;

/// Layers are drawn in the order in which they are added.
pub struct Recording<'a> {
    sandbox: &'a Sandbox,
    graph: String,
    frames: u64,
    texts: usize,
    pub font: &'static str,
    pub size: u32,
    pub colour: &'static str,
}

impl<'a> Recording<'a> {
    /// `None` records a skip, where ffmpeg cannot draw text, as in Homebrew's build.
    pub fn new(sandbox: &'a Sandbox, size: &str, ground: &str, frames: u64) -> Option<Self> {
        sandbox.can_draw_text().then(|| Self {
            sandbox,
            graph: format!("color={ground}:s={size}:r={FPS}"),
            frames,
            texts: 0,
            font: "DejaVu Sans",
            size: 14,
            colour: if ground == "white" {
                "black"
            } else {
                "0xd4d4d4"
            },
        })
    }

    pub fn filter(&mut self, filter: &str) {
        self.graph += &format!(",{filter}");
    }

    /// `x` and `y` may be ffmpeg expressions of the frame number `n`.
    pub fn text(&mut self, text: &str, [x, y]: [&str; 2], frames: Range<u64>) {
        let file = format!("text-{}.txt", self.texts);
        std::fs::write(self.sandbox.path(&file), text).unwrap();
        self.texts += 1;
        let (font, size, colour) = (self.font, self.size, self.colour);
        self.filter(&format!(
            "drawtext=textfile={file}:expansion=none:font='{font}':fontsize={size}:\
             fontcolor={colour}:line_spacing=6:x='{x}':y='{y}':{}",
            during(frames)
        ));
    }

    pub fn panel(&mut self, colour: &str, [x, y, w, h]: [u32; 4], frames: Range<u64>) {
        let when = during(frames);
        self.filter(&format!("drawbox={x}:{y}:{w}:{h}:{colour}:t=fill:{when}"));
    }

    /// Coarse, with a keyframe every two seconds, so that keyframes show.
    pub fn save(&self, name: &str) {
        self.sandbox.ffmpeg(&format!(
            "-f lavfi -i \"{}\" -frames:v {} -c:v libx264 -preset superfast -crf 28 -g 20 \
             -pix_fmt yuv420p -threads 1 {name}",
            self.graph, self.frames
        ));
    }
}

fn during(frames: Range<u64>) -> String {
    format!("enable='between(n,{},{})'", frames.start, frames.end - 1)
}

/// What [`bug`] shows, and in which frames.
pub const MESSAGES: [(&str, Range<u64>); 4] = [
    ("Upload failed with status 503", 47..48),
    ("Connection refused on port 8443", 93..98),
    ("Discard unsaved changes?", 140..165),
    ("Build finished with 2 warnings", 205..240),
];

/// `bug.mp4`: 24 s of [`MESSAGES`] amid a blinking caret, a moving pointer and a spinner.
pub fn bug(sandbox: &Sandbox, ground: &str) -> Option<()> {
    let mut video = Recording::new(sandbox, "960x540", ground, 240)?;
    let [status, toast, dialog, line] = MESSAGES;
    let page = "Project settings\nName of the service\nRegion and replicas\nAdvanced options";
    video.text(page, ["40", "40"], 0..240);
    video.text(status.0, ["20", "515"], status.1);
    video.text(line.0, ["40", "200"], line.1);
    video.text("➤", ["300+250*sin(n/9)", "400+50*cos(n/5)"], 0..240);
    video.text("•", ["900+8*sin(n)", "30+8*cos(n)"], 0..240);
    video.filter("drawbox=180:38:2:16:gray:t=fill:enable='lt(mod(n,10),5)'");
    video.colour = "white";
    video.panel("0xc62828", [600, 80, 320, 40], toast.1.clone());
    video.text(toast.0, ["616", "93"], toast.1);
    video.panel("0x44475a", [330, 190, 300, 120], dialog.1.clone());
    video.text(dialog.0, ["350", "220"], dialog.1);
    video.save("bug.mp4");
    Some(())
}

/// `film.mp4`: a pan, a cut at frame 40, a second pan, and a dissolve from frame 80 to 90.
pub fn film(sandbox: &Sandbox) {
    let shot = |seed, speed| {
        format!(
            "color=gray:s=60x12:r={FPS}:d=0.1,noise=c0s=100:c0_seed={seed},scale=1500:300,\
             loop=60:1,setpts=N/{FPS}/TB,crop=320:180:n*{speed}:40"
        )
    };
    let (first, second, third) = (shot(1, 12), shot(2, 3), shot(3, 0));
    sandbox.ffmpeg(&format!(
        "-filter_complex \"{first},trim=0:4[a];{second}[b];[a][b]concat,fps={FPS}[ab];\
         {third},fps={FPS}[c];[ab][c]xfade=duration=1:offset=8\" -t 12 -c:v libx264 \
         -preset superfast -pix_fmt yuv420p -threads 1 film.mp4"
    ));
}
