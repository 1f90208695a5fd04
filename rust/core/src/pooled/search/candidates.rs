//! The clusters that are worth a comparison: the nearest in short vectors of composition and depth.

use crate::matrix::Matrix;
use crate::pooled::cluster::Cluster;
use crate::pooled::evidence::Evidence;
use crate::pooled::evidence::composition::CANDIDATE_AXES;
use crate::pooled::evidence::depth::Profile;
use crate::pooled::neighbours::nearest;
use crate::simd::lanes;
use crate::{Control, Result};

const DEPTH_AXES: usize = 16;
/// Further samples are added onto these, since the axes need the square of their number.
const MAX_COORDINATES: usize = 1024;

pub struct Embedding {
    /// None without samples.
    depth_axes: Option<Matrix>,
    centre: Vec<f32>,
    /// A vector for each contig.
    vectors: Matrix,
}

impl Embedding {
    pub fn learn(evidence: &Evidence) -> Self {
        let (depth, step) = (&evidence.depth, evidence.count().div_ceil(evidence.params.metric_examples));
        let mut logs = Matrix::from_rows(
            evidence.count() / step,
            depth.depths.columns.min(MAX_COORDINATES),
            |index, row| {
                depth.candidate_coordinates(depth.profile(index * step), row);
            },
        );
        let centre = logs.centre();
        let depth_axes =
            (depth.samples > 0).then(|| logs.scatter().leading_axes(depth.samples.min(DEPTH_AXES), 0.0));
        let mut embedding = Self { depth_axes, centre, vectors: Matrix::zeros(0, 0) };
        embedding.place_contigs(evidence);
        embedding
    }

    /// To be called whenever the contigs' positions have changed.
    pub fn place_contigs(&mut self, evidence: &Evidence) {
        let features = |contig| (evidence.composition.positions.row(contig), evidence.depth.profile(contig));
        self.forget_contigs();
        self.vectors = self.embed(evidence, evidence.count(), features);
    }

    /// Frees the vectors before new ones are made, and after their last use.
    pub fn forget_contigs(&mut self) {
        self.vectors = Matrix::zeros(0, 0);
    }

    /// For each cluster the nearest ones, itself among them.
    pub fn neighbours<const K: usize>(
        &self,
        evidence: &Evidence,
        clusters: &[Cluster],
        control: &Control,
    ) -> Result<Vec<[u32; K]>> {
        let vectors = self.embed_clusters(evidence, clusters);
        nearest(&vectors, &vectors, evidence.params.max_exact_targets, control)
    }

    /// The nearest clusters for each of `contigs`, or for every contig.
    pub fn shortlists<const K: usize>(
        &self,
        evidence: &Evidence,
        contigs: Option<&[usize]>,
        clusters: &[Cluster],
        control: &Control,
    ) -> Result<Vec<[u32; K]>> {
        let chosen = contigs.map(|contigs| {
            let copy = |index: usize, row: &mut [f32]| row.copy_from_slice(self.vectors.row(contigs[index]));
            Matrix::from_rows(contigs.len(), self.vectors.columns, copy)
        });
        let (queries, targets) =
            (chosen.as_ref().unwrap_or(&self.vectors), self.embed_clusters(evidence, clusters));
        nearest(queries, &targets, evidence.params.max_exact_targets, control)
    }

    fn embed_clusters(&self, evidence: &Evidence, clusters: &[Cluster]) -> Matrix {
        self.embed(evidence, clusters.len(), |index| {
            let summary = &clusters[index].summary;
            (&summary.composition, summary.depth.profile())
        })
    }

    fn embed<'a>(
        &self,
        evidence: &Evidence,
        count: usize,
        features: impl Fn(usize) -> (&'a [f32], Profile<'a>) + Sync,
    ) -> Matrix {
        let depths = self.depth_axes.as_ref().map_or(Matrix::zeros(0, 0), |axes| {
            axes.project(count, |index, logs| {
                evidence.depth.candidate_coordinates(features(index).1, logs);
                lanes::add_scaled(logs, &self.centre, -1.0);
            })
        });
        Matrix::from_rows(count, CANDIDATE_AXES + depths.columns, |index, row| {
            row[..CANDIDATE_AXES].copy_from_slice(&features(index).0[..CANDIDATE_AXES]);
            row[CANDIDATE_AXES..].copy_from_slice(depths.row(index));
        })
    }
}
