use samovar_sandbox::Writer;

use super::copy::{Halt, StepCopy};
use super::inbox::Taker;

pub async fn drive(copy: &mut StepCopy, taker: &Taker) -> Result<(), Halt> {
    let node = copy.node.clone();
    let mut writer =
        Writer::start(&node.plugin, &node.setup_for(copy.number), &node.plan, node.meter.scope.clone())
            .await?;
    copy.begin().await?;
    while let (_, Some(input)) = copy.take(taker, &[0]).await? {
        let columns: Vec<_> = node.inputs[0].reads.iter().map(|&read| &*input.parcel.columns[read]).collect();
        let rejects = writer.write(input.parcel.rows, &columns).await?;
        copy.reject(rejects, Some(&input)).await?;
    }
    Ok(writer.flush(true).await?)
}
